import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A web shop's heap of args[0] MiB, about 24 million objects per GiB, and a thread that serves it.
 * Prints "ready", then answers each line of input with the longest time in nanoseconds between
 * two requests since the line before. Ends with its input.
 */
public final class Shop {
    static final int SESSIONS_PER_MIB = 705;
    static final int SESSIONS_PER_PRODUCT = 10;
    static final String[] TERMS = ("red blue green cotton wool steel kitchen garden travel lamp "
        + "chair kettle jacket boots tent cable small large outdoor classic sale new").split(" ");
    static final String[] ATTRIBUTES = {"locale", "referrer", "campaign", "device", "currency"};

    static final Random random = new Random(42);
    static final List<Product> catalogue = new ArrayList<>();
    static final Map<String, Product> productsByTitle = new TreeMap<>();
    static final Map<Integer, Session> sessions = new ConcurrentHashMap<>();
    static final AtomicLong longestGap = new AtomicLong();

    static final class Product {
        final String title = phrase(3);
        final long cents = 99 + 100L * random.nextInt(300);
        final byte[] thumbnail = new byte[random.nextInt(1200)];

        Product() {
            random.nextBytes(thumbnail); // as incompressible as a JPEG
        }
    }

    static final class CartItem {
        final Product product = catalogue.get(random.nextInt(catalogue.size()));
        final int quantity = 1 + random.nextInt(4);
    }

    static final class Visit {
        final Visit previous;
        final long time;
        final String query = phrase(2);

        Visit(Visit previous, long time) {
            this.previous = previous;
            this.time = time;
        }
    }

    static final class Session {
        final Map<String, String> attributes = new HashMap<>();
        final List<CartItem> cart = new ArrayList<>();
        final byte[] cachedPage = phrase(58).getBytes(StandardCharsets.UTF_8);
        String token = Long.toHexString(random.nextLong());
        Visit lastVisit;

        Session(long started) {
            for (int i = 1 + random.nextInt(ATTRIBUTES.length); i > 0; i--) {
                attributes.put(ATTRIBUTES[i - 1], phrase(1));
            }
            for (int i = random.nextInt(7); i > 0; i--) {
                cart.add(new CartItem());
            }
            for (int i = 1 + random.nextInt(6); i > 0; i--) {
                lastVisit = new Visit(lastVisit, started + random.nextInt(600_000));
            }
        }
    }

    static String phrase(int terms) {
        StringBuilder phrase = new StringBuilder();
        for (int i = 0; i < terms; i++) {
            phrase.append(TERMS[random.nextInt(TERMS.length)]).append('-');
        }
        return phrase.append(random.nextInt(1_000_000)).toString();
    }

    static void renewToken() {
        Session session = sessions.get(random.nextInt(sessions.size()));
        session.token = Long.toHexString(random.nextLong());
    }

    static void serve(Runnable request) {
        for (long previous = System.nanoTime(); ; ) {
            request.run();
            LockSupport.parkNanos(500_000);
            long now = System.nanoTime();
            longestGap.accumulateAndGet(now - previous, Math::max);
            previous = now;
        }
    }

    static void startServer(Runnable request) {
        Thread server = new Thread(() -> serve(request), "server");
        server.setDaemon(true);
        server.start();
    }

    static long takeLongestGap() throws InterruptedException {
        Thread.sleep(20); // lets the server record a gap that has only just ended
        return longestGap.getAndSet(0);
    }

    static void fill(int mib) {
        int count = mib * SESSIONS_PER_MIB;
        for (int i = 0; i < count; i++) {
            if (i % SESSIONS_PER_PRODUCT == 0) {
                Product product = new Product();
                catalogue.add(product);
                productsByTitle.put(product.title, product);
            }
            sessions.put(i, new Session(1_750_000_000_000L + 50L * i));
        }
    }

    public static void main(String[] args) throws Exception {
        fill(Integer.parseInt(args[0]));
        System.gc(); // so that a dump with unreachable objects is no larger than one without

        startServer(Shop::renewToken);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        while (input.readLine() != null) {
            System.out.println(takeLongestGap());
        }
    }
}
