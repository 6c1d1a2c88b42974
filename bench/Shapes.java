import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * A heap of the shape args[0] and the scale args[1] in MiB, with Shop's thread that measures
 * stalls. Prints "ready", then answers each line of input with a number. Ends with its input.
 */
public final class Shapes {
    static final int MIB = 1 << 20;
    static final long NODES_PER_GIB = 20_000_000;
    static final int ORDERS_PER_MIB = 1800;
    static final int ORDERS_PER_CUSTOMER = 10;

    static final Random random = new Random(42);
    static Object heap;
    static volatile Object garbage;

    static final class Node {
        Node next;
        long position;
    }

    /** Returns how many nanoseconds fork() took. The child exits at once. */
    static native long timeFork();

    static byte[] accessLog(int length) {
        StringBuilder log = new StringBuilder();
        for (long time = 1_750_000_000_000L; log.length() < length; time += random.nextInt(50)) {
            log.append("{\"time\":").append(time)
                .append(",\"client\":\"10.0.").append(random.nextInt(256))
                .append('.').append(random.nextInt(256))
                .append("\",\"path\":\"/search/").append(Shop.phrase(1 + random.nextInt(4)))
                .append("\",\"status\":").append(random.nextInt(20) == 0 ? 404 : 200)
                .append(",\"bytes\":").append(random.nextInt(50_000)).append("}\n");
        }
        return log.substring(0, length).getBytes(StandardCharsets.UTF_8);
    }

    /** Buffers of 16 KiB to 4 MiB: half hold text, 40% media, and 10% are mostly unused. */
    static List<byte[]> arrays(int mib) {
        // Far longer than deflate's window, so slices of it compress like fresh text.
        byte[] text = accessLog(Math.min(16, mib) * MIB);
        List<byte[]> buffers = new ArrayList<>();
        for (long left = (long) mib * MIB; left > 0; ) {
            int length = (int) Math.min(left, 16384 * Math.pow(256, random.nextDouble()));
            byte[] buffer = new byte[length];
            int kind = buffers.size() % 10;
            if (kind % 2 == 1 && kind != 9) {
                random.nextBytes(buffer);
            } else {
                int used = kind == 9 ? length / 8 : length;
                System.arraycopy(text, random.nextInt(text.length - used + 1), buffer, 0, used);
            }
            buffers.add(buffer);
            left -= length;
        }
        return buffers;
    }

    static Node shuffledList(int mib) {
        Node[] nodes = new Node[(int) (NODES_PER_GIB * mib / 1024)];
        for (int i = 0; i < nodes.length; i++) {
            nodes[i] = new Node();
        }
        // A young collection would copy linked nodes next to each other, so they grow old first.
        // From then on only full collections move them, and those keep their order.
        System.gc();
        Node head = null;
        for (int left = nodes.length; left > 0; left--) {
            int drawn = random.nextInt(left);
            Node node = nodes[drawn];
            nodes[drawn] = nodes[left - 1];
            node.next = head;
            node.position = left;
            head = node;
        }
        return head;
    }

    static Connection database(int mib) throws SQLException {
        int orders = mib * ORDERS_PER_MIB;
        int customers = orders / ORDERS_PER_CUSTOMER;
        String term = "ARRAY['" + String.join("','", Shop.TERMS) + "'][1 + CAST(FLOOR(RAND() * "
            + Shop.TERMS.length + ") AS INT)]";
        Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
        try (Statement sql = connection.createStatement()) {
            sql.execute("CALL RAND(42)");
            sql.execute("CREATE TABLE customers(id BIGINT PRIMARY KEY, email VARCHAR, city VARCHAR)"
                + " AS SELECT x, CONCAT(" + term + ", x, '@example.org'), " + term
                + " FROM SYSTEM_RANGE(1, " + customers + ")");
            sql.execute("CREATE UNIQUE INDEX ON customers(email)");
            sql.execute("CREATE TABLE orders(id BIGINT PRIMARY KEY, customer BIGINT,"
                + " placed TIMESTAMP, total DECIMAL(10, 2), item VARCHAR, tracking VARCHAR)");
            sql.execute("CREATE INDEX ON orders(customer)");
            sql.execute("CREATE INDEX ON orders(placed)");
            // In batches, since a transaction holds its rows twice.
            for (int first = 0; first < orders; first += ORDERS_PER_MIB) {
                sql.execute("INSERT INTO orders SELECT x,"
                    + " 1 + FLOOR(RAND() * " + customers + "),"
                    + " DATEADD(SECOND, 7 * x, TIMESTAMP '2025-01-01 00:00:00'),"
                    + " CAST(RAND() * 50000 AS INT) * 0.01,"
                    + " CONCAT_WS(' ', " + term + ", " + term + ", " + term + "),"
                    + " CONCAT('PARCEL-', CAST(RAND() * 1000000000000 AS BIGINT))"
                    + " FROM SYSTEM_RANGE(" + (first + 1) + ", " + (first + ORDERS_PER_MIB) + ")");
            }
        }
        return connection;
    }

    static void parkBelow(int frames, CountDownLatch started) {
        if (frames > 1) {
            parkBelow(frames - 1, started);
        }
        started.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    static long parkThreads(int count, int frames) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            startDaemon(() -> parkBelow(frames, started));
        }
        started.await();
        return count;
    }

    static void startDaemon(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    /** With each MiB it also changes a few old objects, as requests do. */
    static void makeGarbage(int mibPerSecond) {
        for (long due = System.nanoTime(); ; ) {
            for (int i = 0; i < 4096; i++) {
                garbage = new byte[240];
            }
            for (int i = 0; i < 8; i++) {
                Shop.renewToken();
            }
            due = Math.max(due + 1_000_000_000L / mibPerSecond, System.nanoTime() - 100_000_000L);
            LockSupport.parkNanos(due - System.nanoTime());
        }
    }

    static void rewriteSessions() {
        for (Shop.Session session : Shop.sessions.values()) {
            session.cachedPage[0]++;
        }
    }

    static long later(String millis, Runnable task) {
        startDaemon(() -> {
            LockSupport.parkNanos(1_000_000 * Long.parseLong(millis));
            task.run();
        });
        return 0;
    }

    static long answer(String[] words) throws InterruptedException {
        switch (words[0]) {
        case "stall":
            return Shop.takeLongestGap();
        case "heap":
            return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        case "park":
            return parkThreads(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
        case "garbage":
            return later("0", () -> makeGarbage(Integer.parseInt(words[1])));
        case "rewrite":
            return later(words[1], Shapes::rewriteSessions);
        case "collect":
            return later(words[1], System::gc);
        case "fork":
            System.loadLibrary("barefork");
            return timeFork();
        default:
            throw new IllegalArgumentException(words[0]);
        }
    }

    public static void main(String[] args) throws Exception {
        int mib = Integer.parseInt(args[1]);
        Runnable request = () -> { };
        switch (args[0]) {
        case "shop":
            Shop.fill(mib);
            request = Shop::renewToken;
            break;
        case "arrays":
            heap = arrays(mib);
            break;
        case "list":
            heap = shuffledList(mib);
            break;
        case "h2":
            heap = database(mib);
            break;
        default:
            throw new IllegalArgumentException(args[0]);
        }
        System.gc(); // so that a dump with unreachable objects is no larger than one without

        Shop.startServer(request);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println(answer(line.split(" ")));
        }
    }
}
