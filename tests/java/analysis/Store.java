import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** A heap for the questions in the manual of `query`. Its values follow from their indexes. */
public final class Store {
    enum Status { OPEN, PAID }

    interface Priced {}

    static class Product implements Priced {
        final String tenant, name;
        final double price;
        final float weight = 0.1f;
        final Integer stock;
        final byte[] image;

        Product(int i) {
            tenant = "tenant-" + i % 3;
            name = "product-" + i;
            price = i + 0.5;
            stock = i % 2 == 0 ? null : Integer.valueOf(1000 + i);
            image = new byte[i % 3 * 1000];
        }
    }

    /** Its fields clash with its parent's and with heapdump's columns. */
    static final class Book extends Product {
        final String name = "hidden";
        final int _id = 7;

        Book(int i) {
            super(i);
        }
    }

    static final class Customer {
        final String name;
        final List<Object> wishes = new ArrayList<>();

        Customer(int i) {
            name = "customer-" + i;
        }
    }

    static final class Order {
        final Customer customer;
        final Status status;
        final Date placed;

        Order(int i) {
            customer = customers.get(i % 10);
            status = Status.values()[i % 2];
            placed = new Date(1_700_000_000_000L + i * 1001L);
        }
    }

    static final class Statement {
        final String sql;

        Statement(String table) {
            sql = "SELECT * FROM " + table;
        }
    }

    static final ThreadLocal<String> USER = new ThreadLocal<>();
    static final List<Product> products = new ArrayList<>();
    static final List<Customer> customers = new ArrayList<>();
    static final List<Order> orders = new ArrayList<>();
    static final Map<Object, byte[]> sessions = new HashMap<>();
    static final String[] odd = {"=1+2", "a,\"b\"\n::error::c", "\u001b[31m", ""};
    static final char[] letters = {'h', 'é'};
    static final int[] numbers = {1, -2};
    static Object favourite, alone = new byte[70_000];
    static int[][] filler;
    static String essay;
    static Throwable printed, unprinted;

    private Store() {}

    static void execute(Statement statement, CountDownLatch started) throws InterruptedException {
        started.countDown();
        new CountDownLatch(1).await();
        System.out.println(statement.sql);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3000; i++) {
            products.add(i % 100 == 0 ? new Book(i) : new Product(i));
        }
        for (int i = 0; i < 11; i++) {
            customers.add(new Customer(i));
        }
        for (int i = 0; i < 1000; i++) {
            orders.add(new Order(i));
        }
        filler = new int[args.length > 0 ? Integer.parseInt(args[0]) : 0][1];
        sessions.put("ann", new byte[50_000]);
        sessions.put("b.[\"o", new byte[200]);
        sessions.put(42, new byte[300]);
        favourite = customers.get(10);
        StringBuilder text = new StringBuilder("x");
        for (int i = 0; i < 100_000; i++) {
            text.append("😀");
        }
        essay = text.toString();
        printed = new IllegalStateException("stuck"); // is printed
        printed.getStackTrace();
        unprinted = new IllegalStateException();
        CountDownLatch started = new CountDownLatch(1);
        Fixture.start("request for ann", () -> {
            USER.set("ann");
            execute(new Statement("orders"), started);
        });
        started.await();
        Fixture.serve();
    }
}
