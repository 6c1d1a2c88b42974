import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Takes native memory on request, as "KIND COUNT", and answers with what malloc has handed out. */
public final class Natives {
    static final class Page {
        long address;
    }

    /** Its memory is freed, and the field is not cleared. */
    static final class Closed {
        long address;
    }

    static final class Session {
        final Deflater deflater = deflater();
    }

    static final byte[] INPUT = new byte[200_000], OUTPUT = new byte[300_000];
    static final Map<Integer, byte[]> catalog = new HashMap<>();
    static final List<Session> sessions = new ArrayList<>();
    static final List<Object> inflaters = new ArrayList<>(), pages = new ArrayList<>(),
        boxes = new ArrayList<>(), buffers = new ArrayList<>(), others = new ArrayList<>();
    static final long[] table = new long[500];
    static long list;

    private Natives() {}

    static native long take(int size, long firstWord);
    static native void release(long block);
    static native void forgetCodec();
    static native void map(int size, boolean writes);
    static native void poke(long address, long value);
    static native void plantInJvm(long address);
    static native void trim();
    static native long inUse();
    static native long kept();

    static Deflater deflater() {
        Deflater deflater = new Deflater(1);
        deflater.setInput(INPUT);
        deflater.finish();
        deflater.deflate(OUTPUT);
        return deflater;
    }

    static int descend(int depth) {
        return depth == 0 ? 0 : descend(depth - 1) + 1;
    }

    static void startDeepThread(int number) throws InterruptedException {
        CountDownLatch back = new CountDownLatch(1);
        Fixture.start("session-" + number, () -> {
            descend(6000);
            back.countDown();
            Thread.sleep(Long.MAX_VALUE);
        });
        back.await();
    }

    /** Gives the last block, which keeps malloc from giving back the others. */
    static long takeAndRelease(int count, int size, boolean linked) {
        long[] blocks = new long[count];
        for (int i = 0; i < count; i++) {
            blocks[i] = take(size, 0);
        }
        for (int i = 0; linked && i < count; i++) {
            poke(blocks[i] + 24, blocks[(int) (i * 7919L % count)]);
        }
        for (int i = 0; i < count - 1; i++) {
            release(blocks[i]);
        }
        return blocks[count - 1];
    }

    static long[] numbers(int count) {
        Random random = new Random(1);
        long[] numbers = new long[count];
        for (int i = 0; i < count; i++) {
            numbers[i] = i % 2 == 0 ? random.nextLong() : System.nanoTime() + random.nextInt();
        }
        return numbers;
    }

    static void takeOne(String kind, int number) throws InterruptedException {
        switch (kind) {
            case "sessions": sessions.add(new Session()); break;
            case "garbage": deflater(); break;
            case "soft": others.add(new SoftReference<>(deflater())); break;
            case "inflaters": inflaters.add(new Inflater()); break;
            case "table": table[number] = take(30_000, 0); break;
            case "boxes": boxes.add(take(600_000, 0)); break;
            case "buffers": buffers.add(ByteBuffer.allocateDirect(100_000)); break;
            case "list": list = take(200, list); break;
            case "specks": list = take(16, list); break;
            case "forgotten": take(4200, 0); break;
            case "codecs": forgetCodec(); break;
            case "mapped": map(1 << 20, true); break;
            case "read": map(1 << 20, false); break;
            case "threads": startDeepThread(number); break;
            case "catalog": catalog.put(number, new byte[1 << 14]); break;
            case "churners":
                Random random = new Random(number);
                Fixture.repeat("churner", () ->
                    release(takeAndRelease(50, 16 << random.nextInt(13), false)));
                break;
            case "scribblers":
                Fixture.repeat("scribbler", () -> {
                    for (int i = 0; i < 5 * pages.size(); i++) {
                        poke(((Page) pages.get(i / 5)).address + i % 5 * 4096, 0);
                    }
                    Thread.sleep(10);
                });
                break;
            case "stale": plantInJvm(list); break;
            case "trim": trim(); break;
            case "damage": poke(take(1000, 0) - 8, Long.MAX_VALUE); break;
            case "pages":
                Page page = new Page();
                page.address = take(20_000, 0);
                pages.add(page);
                break;
            default: throw new IllegalArgumentException(kind);
        }
    }

    static void takeMany(String kind, int count) throws InterruptedException {
        switch (kind) {
            case "burst": takeAndRelease(count, 50_000, false); break;
            case "fast": takeAndRelease(count, 64, true); break;
            case "numbers": others.add(numbers(count)); break;
            case "closed":
                for (int i = 0; i < count; i++) {
                    Closed closed = new Closed();
                    closed.address = take(70_000, 0);
                    others.add(closed);
                }
                others.stream().filter(each -> each instanceof Closed)
                    .forEach(each -> release(((Closed) each).address));
                break;
            default:
                for (int i = 0; i < count; i++) {
                    takeOne(kind, i);
                }
        }
    }

    static String answer(String request) throws InterruptedException {
        String[] words = request.split(" ");
        if (request.equals("malloc")) {
            return inUse() + " " + kept();
        }
        if (request.equals("addresses")) {
            return pages.stream().map(page -> ((Page) page).address + " ").collect(joining()) + list;
        }
        if (words.length == 1) {
            return Fixture.answer(request);
        }
        long before = inUse();
        takeMany(words[0], Integer.parseInt(words[1]));
        return Long.toString(inUse() - before);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        new Random(1).nextBytes(INPUT);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String request; (request = requests.readLine()) != null; ) {
            System.out.println(answer(request));
        }
        Runtime.getRuntime().halt(0);
    }
}
