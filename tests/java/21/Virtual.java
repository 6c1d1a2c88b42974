import java.util.ArrayList;
import java.util.List;

/**
 * Virtual threads in every state. Each has a Held named after it in outer() and another in inner(),
 * with DEPTH frames between them. All run args[0] times first, to have them compiled. Those named
 * "old ..." come to rest before the last collection, and those named "fresh ..." after it.
 */
public final class Virtual {
    static final int DEPTH = 40;
    static final List<Thread> kept = new ArrayList<>();
    static volatile boolean arrived;

    enum Rest { PARKED, SLEEPING, PINNED, RESUMED, RUNNING, BLOCKED }

    static final Object LOCK = new Object();

    /** The compilers must not inline this, so that the warm-up's profile deoptimises no caller. */
    static void rest(Rest how) throws InterruptedException {
        if (!Gate.closed) {
            return;
        }
        if (how == Rest.RESUMED) {
            // Only the top frames are thawed after this. The older ones stay in the chunk.
            Thread.sleep(20);
        }
        arrived = true;
        switch (how) {
            case PARKED -> Gate.pass();
            case SLEEPING -> Thread.sleep(Long.MAX_VALUE / 2_000_000);
            case PINNED, RESUMED -> Roots.callBackFromNative();
            case RUNNING -> {
                while (Gate.closed) {
                    Thread.onSpinWait();
                }
            }
            case BLOCKED -> {
                synchronized (LOCK) {
                    Gate.use(LOCK);
                }
            }
        }
    }

    static void inner(String name, Rest how) throws InterruptedException {
        Held held = Gate.make(name.concat(" inner"));
        rest(how);
        Gate.use(held);
    }

    static void descend(int depth, String name, Rest how) throws InterruptedException {
        if (depth > 1) {
            descend(depth - 1, name, how);
        } else {
            inner(name, how);
        }
    }

    static void outer(String name, Rest how) {
        Held held = Gate.make(name.concat(" outer"));
        try {
            descend(DEPTH, name, how);
        } catch (InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
        Gate.use(held);
    }

    static Thread start(String name, Rest how) throws InterruptedException {
        arrived = false;
        Thread thread = Thread.ofVirtual().name(name).start(() -> outer(name, how));
        while (!arrived || (how != Rest.RUNNING && thread.getState() == Thread.State.RUNNABLE)) {
            Thread.sleep(1);
        }
        return thread;
    }

    static void startAll(String age, String[] rests) throws InterruptedException {
        for (String rest : rests) {
            kept.add(start(age + " " + rest, Rest.valueOf(rest.toUpperCase())));
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("jniroots");
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            outer("warm-up", Rest.PARKED);
        }
        Thread finished = Thread.ofVirtual().name("finished").start(() -> {});
        finished.join();
        kept.add(finished);
        kept.add(Thread.ofVirtual().name("unstarted").unstarted(() -> {}));

        Gate.closed = true;
        synchronized (LOCK) {
            startAll("old", args[1].split(","));
            System.gc();
            startAll("fresh", args[1].split(","));
            start("forgotten", Rest.PARKED);
            Fixture.serve();
        }
    }
}
