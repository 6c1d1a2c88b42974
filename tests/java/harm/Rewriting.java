import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * Stamps every page of args[0] MiB of blocks in order, round after round, at args[1] MiB a second
 * or with 0 flat out. A page starts with its round and its number; all else is the same noise in
 * every block. While it lingers, it moves the blocks too, and collects after each round. With
 * a third argument, another thread makes garbage flat out. If that is "noise", the garbage is no
 * zeros, and the whole heap has been filled with it once.
 */
public final class Rewriting {
    static final int WORDS = 8192;
    static final int WORDS_PER_PAGE = 512;
    static final int BLOCKS_PER_MIB = 16;
    static long[][] blocks;
    static volatile long rounds;
    static volatile Object garbage;

    static void stampAll(long pace) {
        for (int i = 0; i < blocks.length; i++) {
            if (Fixture.lingering) {
                blocks[i] = blocks[i].clone();
            }
            for (int at = 0; at < WORDS; at += WORDS_PER_PAGE) {
                stamp(blocks[i], at);
            }
            if (pace > 0 && i % BLOCKS_PER_MIB == 0) {
                LockSupport.parkNanos(1_000_000_000 / pace);
            }
        }
        rounds++;
        if (Fixture.lingering) {
            System.gc();
        }
    }

    /** The volatile read keeps the stamps in order. */
    static void stamp(long[] block, int at) {
        block[at] = rounds + 1;
    }

    static void verify() {
        for (long[] block : blocks) {
            for (int at = 0; at < WORDS; at += WORDS_PER_PAGE) {
                Fixture.require(block[at] == rounds && block[at + 2] == blocks[0][at + 2]);
            }
        }
    }

    /** By reflection, since the compiler does not offer these classes to Java 8 sources. */
    static void printOnSignal(String name) throws Exception {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        signal.getMethod("handle", signal, handler).invoke(
            null, signal.getConstructor(String.class).newInstance(name),
            Proxy.newProxyInstance(Rewriting.class.getClassLoader(), new Class<?>[] {handler},
                                   (proxy, method, arguments) -> {
                System.out.println(name);
                return null;
            }));
    }

    static void fillHeapOnce(long[] noise) {
        List<long[]> filling = new ArrayList<>();
        try {
            while (true) {
                filling.add(noise.clone());
            }
        } catch (OutOfMemoryError full) {
            filling.clear();
        }
    }

    public static void main(String[] args) throws Exception {
        long[] noise = new Random(1).longs(WORDS).toArray();
        boolean isNoisy = args.length > 2 && args[2].equals("noise");
        if (isNoisy) {
            fillHeapOnce(noise);
        }
        blocks = new long[BLOCKS_PER_MIB * Integer.parseInt(args[0])][];
        for (int i = 0, page = 0; i < blocks.length; i++) {
            blocks[i] = noise.clone();
            for (int at = 0; at < WORDS; at += WORDS_PER_PAGE) {
                blocks[i][at + 1] = page++;
            }
        }
        stampAll(0);
        if (System.getProperty("signal") != null) {
            printOnSignal(System.getProperty("signal"));
        }
        Fixture.repeat("rewriting", () -> stampAll(Long.parseLong(args[1])));
        if (args.length > 2) {
            Fixture.repeat("garbage", () -> garbage = isNoisy ? noise.clone() : new long[WORDS]);
        }
        Fixture.atFinish(Rewriting::verify);
        Fixture.serve();
    }
}
