import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;

/** Each request leaks a little, and changes who else refers to objects that stay as they are. */
public final class Sharing {
    static class Catalog {
        final List<byte[]> items = new LinkedList<>();

        Catalog(int count) {
            for (int i = 0; i < count; i++) {
                items.add(new byte[1008]);
            }
        }
    }

    static final class Connection extends Catalog {
        Connection() {
            super(300);
        }
    }

    static final class Service {
        Catalog catalog;

        Service(Catalog catalog) {
            this.catalog = catalog;
        }
    }

    static final class Session {
        final Shop shop;
        final byte[] data = new byte[10_000];

        Session(Shop shop) {
            this.shop = shop;
        }
    }

    static final class Page {
        final byte[] text = new byte[1000];
        Page previous, next;
    }

    static final class Message {
        final byte[] text = new byte[1000];
        final Catalog connection;

        Message(Catalog connection) {
            this.connection = connection;
        }
    }

    /** Its messages are all that holds their connection, and the cursor has one of them. */
    static final class Broker {
        final List<Message> table = new ArrayList<>();
        final Message[][][][][] cursor = new Message[1][1][1][1][1];

        Broker(Catalog connection) {
            table.add(new Message(connection));
            table.add(cursor[0][0][0][0][0] = new Message(connection));
        }
    }

    /** Its connection is reached only through messages, which are never in the same queues. */
    static final class Relay {
        Message sent, copied, delivered, logged;

        Relay(Catalog connection) {
            sent = new Message(connection);
            copied = new Message(connection);
        }

        void deliver() {
            delivered = sent;
            logged = copied;
            sent = copied = null;
        }
    }

    static final class Shop {
        final Page cover = new Page();
        final Service large = new Service(new Catalog(4000));
        final Service small = new Service(new Catalog(2000));
        final Map<Integer, Session> sessions = new HashMap<>();
    }

    static final Shop[] shops = {new Shop()};
    static final List<byte[]> leak = new ArrayList<>();
    static final List<Object> recent = new ArrayList<>();
    static final List<Catalog> drafts = new ArrayList<>();
    static Object lastUsed;
    static Service standby;
    static Page bookmark;
    static final Broker broker = new Broker(new Catalog(100));
    static Message inFlight;
    static final Relay relay = new Relay(new Connection());

    private static void pick(int count) {
        recent.clear();
        for (int i = 0; i < count; i++) {
            recent.add(shops[0].sessions.get(i));
        }
    }

    private static void turn(int pages) {
        bookmark = shops[0].cover;
        for (int i = 0; i < pages; i++) {
            bookmark = bookmark.next;
        }
    }

    private static void change(String request, Catalog local) {
        Shop shop = shops[0];
        switch (request) {
            case "alias": lastUsed = shop.large.catalog; break;
            case "switch": lastUsed = shop.small.catalog; break;
            case "inner": lastUsed = shop.large.catalog.items; break;
            case "iterator": lastUsed = shop.large.catalog.items.listIterator(2000); break;
            case "local": lastUsed = local; break;
            case "unalias": lastUsed = null; break;
            case "twin": standby = new Service(shop.large.catalog); break;
            case "listed": drafts.add(shop.small.catalog); break;
            case "open": turn(100); break;
            case "read": turn(900); break;
            case "some": pick(100); break;
            case "more": pick(300); break;
            case "dispatch":
                inFlight = broker.table.get(0);
                broker.table.add(new Message(null));
                break;
            case "deliver": relay.deliver(); break;
            case "crowd":
                pick(50);
                for (int i = 0; i < 100; i++) {
                    shop.sessions.put(shop.sessions.size(), new Session(shop));
                }
                break;
            default: break;
        }
        for (int i = 0; i < 200; i++) {
            leak.add(new byte[1008]);
        }
        System.gc();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 400; i++) {
            shops[0].sessions.put(i, new Session(shops[0]));
            drafts.add(new Catalog(5));
        }
        for (int i = 0; i < 1000; i++) {
            turn(i);
            bookmark.next = new Page();
            bookmark.next.previous = bookmark;
        }
        bookmark = null;
        Catalog local = new Catalog(3000);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String request; (request = requests.readLine()) != null; ) {
            change(request, local);
            System.out.println("ok");
        }
    }
}
