import java.util.Random;

/** An idle heap of 24 MiB of text, in arrays of args[0] bytes. */
public final class Pages {
    static byte[][] pages;

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        String[] words = new String[2000];
        for (int i = 0; i < words.length; i++) {
            String word = Long.toString(random.nextLong() >>> 10 + random.nextInt(45), 36) + " ";
            words[i] = i < 50 ? word : words[random.nextInt(50)] + words[random.nextInt(50)] + word;
        }
        int size = Integer.parseInt(args[0]);
        pages = new byte[(24 << 20) / size][size];
        for (byte[] page : pages) {
            for (int at = 0; at < size; ) {
                String word = words[(int) Math.pow(words.length, random.nextDouble())];
                for (int i = 0; i < word.length() && at < size; i++) {
                    page[at++] = (byte) word.charAt(i);
                }
            }
        }
        Fixture.serve();
    }
}
