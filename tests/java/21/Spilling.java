import java.util.concurrent.Semaphore;

/**
 * Virtual threads whose frames have arguments on the stack, and lie in more than one place. Each
 * descends DEPTH frames and yields. After a collection it returns to the frame numbered TURN, and
 * rests below that. So the older frames stay in the first chunk, and the newer ones, with their
 * arguments, are in a second chunk or on the carrier. All run args[0] times first.
 */
public final class Spilling {
    static final int DEPTH = 12;
    static final int TURN = 6;
    static final Semaphore arrivals = new Semaphore(0);

    enum Rest { PARKED, PINNED }

    static final class Walker {
        final String name;
        final Rest how;
        final Semaphore resumption = new Semaphore(0);
        Thread thread;

        Walker(String name, Rest how) {
            this.name = name;
            this.how = how;
        }

        /** The compilers must not inline these, so that the warm-up deoptimises no caller. */
        Held hold(int number) {
            return Gate.make(name + " " + number);
        }

        void pause(int number) {
            if (Gate.closed && number == DEPTH) {
                resumption.acquireUninterruptibly();
            } else if (Gate.closed && number == TURN) {
                arrivals.release();
                if (how == Rest.PINNED) {
                    Roots.callBackFromNative();
                }
                Gate.pass();
            }
        }
    }

    /** Six arguments fill the registers. */
    static void spill(Walker walker, int number, long a, long b, long c, long d, long e, Held held,
            long f) {
        if (number < DEPTH) {
            spill(walker, number + 1, b, c, d, e, f, walker.hold(number + 1), a);
        }
        walker.pause(number);
        Gate.use(held, a + b + c + d + e + f);
    }

    static void descend(Walker walker) {
        spill(walker, 1, 1, 2, 3, 4, 5, walker.hold(1), 6);
    }

    static Walker[] walkers;

    static void resume(Walker walker) throws Exception {
        walker.resumption.release();
        arrivals.acquire();
        Fixture.awaitState(walker.thread, Thread.State.WAITING);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("jniroots");
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            descend(new Walker("warm-up", Rest.PARKED));
        }
        Gate.closed = true;
        walkers = new Walker[] {new Walker("old parked", Rest.PARKED),
            new Walker("fresh parked", Rest.PARKED), new Walker("pinned", Rest.PINNED)};
        for (Walker walker : walkers) {
            walker.thread = Thread.ofVirtual().name(walker.name).start(() -> descend(walker));
            Fixture.awaitState(walker.thread, Thread.State.WAITING);
        }
        // The JVM adds no frames to a chunk that a collector has seen.
        System.gc();
        resume(walkers[0]);
        System.gc();
        resume(walkers[1]);
        resume(walkers[2]);
        Fixture.serve();
    }
}
