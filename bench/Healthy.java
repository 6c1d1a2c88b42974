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

    static double perSecond(boolean throwing, double seconds) {
        long started = System.nanoTime();
        long done = 0;
        double elapsed;
        do {
            if (throwing) {
                throwAndCatch();
            } else {
                allocate();
            }
            done += BATCH;
            elapsed = (System.nanoTime() - started) / 1e9;
        } while (elapsed < seconds);
        return done / elapsed;
    }

    public static void main(String[] args) {
        if (args.length > 0) {
            boolean throwing = args[0].equals("exceptions");
            double seconds = Double.parseDouble(args[1]);
            perSecond(throwing, seconds);
            System.out.println(perSecond(throwing, seconds));
        }
    }
}
