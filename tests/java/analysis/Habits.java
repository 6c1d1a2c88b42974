import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** Leaks whose largest objects are the JDK's, and do not show the line to change. */
public final class Habits {
    static final class Tag {
        final String key, value;

        Tag(String key, String value) {
            this.key = key;
            this.value = value;
        }
    }

    static final class Meter {
        final String name = "http.requests";
        final List<Tag> tags;
        final byte[] counts = new byte[200];

        Meter(Tag... tags) {
            this.tags = Arrays.asList(tags);
        }
    }

    static final class Registry {
        final Map<Integer, Meter> byId = new ConcurrentHashMap<>(), unfiltered = new HashMap<>();
    }

    static final class Details {
        final Object subject;
        final byte[] text = new byte[1000];

        Details(Object subject) {
            this.subject = subject;
        }
    }

    static final class Lru extends LinkedHashMap<Integer, byte[]> {
        private static final long serialVersionUID = 1;

        /** Fails while it has an inner node in a local. */
        @Override
        protected boolean removeEldestEntry(Map.Entry<Integer, byte[]> eldest) {
            return size() == 20_000 && new long[100_000_000].length > eldest.getKey();
        }
    }

    static final class Bridge {
        final Object rest;

        Bridge(Object rest) {
            this.rest = rest;
        }
    }

    static final ThreadLocal<List<String>> SCRATCH = ThreadLocal.withInitial(ArrayList::new),
        TRAIL = ThreadLocal.withInitial(ArrayList::new);
    static final ScheduledExecutorService watchdog = Executors.newScheduledThreadPool(1),
        reminders = Executors.newScheduledThreadPool(1);
    static final Map<Object, Details> details = new WeakHashMap<>();
    static final Map<Integer, List<byte[]>> jobs = new ConcurrentHashMap<>();
    static final Map<Integer, Details> contexts = new HashMap<>();
    static final Registry registry = new Registry();
    static final CompletableFuture<Integer> stopped = new CompletableFuture<>(),
        loaded = new CompletableFuture<>();
    static final Lru recent = new Lru();
    static Object deep;

    private Habits() {}

    static void collect() throws InterruptedException {
        List<byte[]> results = new ArrayList<>();
        jobs.put(1, results);
        Fixture.start("io", () -> {
            while (true) {
                jobs.get(1).add(new byte[1 << 20]);
            }
        }).join(); // waits with the results
        jobs.put(2, results);
    }

    /** Wrappers of the JDK's in an order that does not repeat. */
    static Object wrap(Object inner, int count) {
        for (int i = 0; i < count; i++) {
            Object[] array = new Object[i + 1];
            array[i] = inner;
            inner = i % 2 == 0 ? array : new AtomicReference<>(inner);
        }
        return inner;
    }

    static void step(String habit, int i, ExecutorService pool) throws Exception {
        switch (habit) {
            case "locals":
                pool.submit(() -> {
                    SCRATCH.get().clear();
                    TRAIL.get().add(new String(new char[500]));
                }).get();
                break;
            case "timers":
                watchdog.schedule(() -> { }, 1, TimeUnit.HOURS).cancel(false);
                watchdog.schedule(() -> { }, 1, TimeUnit.HOURS).cancel(false);
                reminders.schedule(Thread.currentThread()::interrupt, 1, TimeUnit.HOURS);
                break;
            case "weak":
                Object subject = new Object();
                details.put(subject, new Details(subject));
                break;
            case "meters":
                Meter meter = new Meter(new Tag("method", "GET"), new Tag("uri", "/users/" + i));
                registry.byId.put(i, meter);
                registry.unfiltered.put(i, meter);
                break;
            case "futures":
                byte[] request = new byte[300];
                stopped.thenCombine(loaded, (one, other) -> request.length);
                break;
            case "contexts":
                if (i < 12) {
                    Details context = new Details(new byte[2 << 20]);
                    contexts.put(i, context);
                    Runtime.getRuntime().addShutdownHook(new Thread(context::hashCode));
                }
                break;
            default:
                recent.put(i, new byte[1000]);
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(8);
        try {
            if (args[0].equals("collect")) {
                collect();
            } else if (args[0].equals("deep")) {
                deep = wrap(new Bridge(wrap(new byte[20 << 20], 100)), 100);
            } else {
                for (int i = 0; i < 20_000; i++) {
                    step(args[0], i, pool);
                }
            }
            Fixture.serve();
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
