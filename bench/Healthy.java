import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Repeats the work that args[0] names for args[1] seconds, twice, and prints its second rate. */
public final class Healthy {
    static final int BATCH = 1000;
    static final Object[] recent = new Object[1024];

    static void allocate() {
        for (int i = 0; i < BATCH; i++) {
            recent[i] = new long[i & 31];
        }
    }

    static void fail(int depth) {
        if (depth == 0) {
            throw new IllegalStateException();
        }
        fail(depth - 1);
    }

    /** The stacks are shallow, so that a fixed cost for each exception shows most. */
    static void throwAndCatch() {
        for (int i = 0; i < BATCH; i++) {
            try {
                fail(i & 3);
            } catch (IllegalStateException expected) {
                recent[i] = expected;
            }
        }
    }

    static void yieldOften() {
        for (int i = 0; i < BATCH; i++) {
            Thread.yield();
        }
    }

    /** By reflection, so that this file compiles before JDK 21 too. */
    static ExecutorService virtualThreads() throws ReflectiveOperationException {
        return (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    static double perSecond(Runnable batch, double seconds) {
        long started = System.nanoTime();
        long done = 0;
        double elapsed;
        do {
            batch.run();
            done += BATCH;
            elapsed = (System.nanoTime() - started) / 1e9;
        } while (elapsed < seconds);
        return done / elapsed;
    }

    static void measure(Runnable batch, double seconds) {
        perSecond(batch, seconds);
        System.out.println(perSecond(batch, seconds));
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            return;
        }
        double seconds = Double.parseDouble(args[1]);
        if (args[0].equals("switches")) {
            virtualThreads().submit(() -> measure(Healthy::yieldOften, seconds)).get();
        } else {
            measure(args[0].equals("exceptions") ? Healthy::throwAndCatch : Healthy::allocate,
                    seconds);
        }
    }
}
