import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;

/**
 * Does on request what is awkward for a write-protected heap: "inflow" loads a library that has the
 * kernel write into an array, and "remap" makes ZGC map the memory of live arrays elsewhere.
 */
public final class Shifting {
    static final int MIB = 1 << 20;
    static final byte[] inflow = new byte[MIB];
    static final byte[][] shelf = new byte[14][];
    static byte[] large;
    static byte round;

    /** Gives the count of bytes, or -1. */
    static native int readInto(byte[] array);

    static byte[] filled(int size) {
        byte[] array = new byte[size];
        Arrays.fill(array, round);
        return array;
    }

    /** With a heap of 128 MiB, no free run is long enough for the large array. */
    static void remap() {
        for (int i = 0; i < shelf.length; i += 2) {
            shelf[i] = null;
        }
        System.gc();
        round++;
        large = filled(48 * MIB);
    }

    public static void main(String[] args) throws Exception {
        round = 1;
        for (int i = 0; i < shelf.length; i++) {
            shelf[i] = filled(7 * MIB);
        }
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String request; (request = requests.readLine()) != null; ) {
            if (request.equals("inflow")) {
                System.loadLibrary("critical");
                System.out.println(readInto(inflow));
            } else if (request.equals("remap")) {
                remap();
                System.out.println("ok");
            } else {
                System.out.println(Fixture.answer(request));
            }
        }
    }
}
