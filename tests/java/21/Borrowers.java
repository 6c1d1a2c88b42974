import java.util.concurrent.Semaphore;

/** Very many virtual threads wait for a connection. */
public final class Borrowers {
    static final Semaphore connections = new Semaphore(0);

    private Borrowers() {}

    static void borrow() {
        connections.acquireUninterruptibly();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 10_000; i++) {
            Thread.startVirtualThread(Borrowers::borrow);
        }
        while (connections.getQueueLength() < 10_000) {
            Thread.sleep(10);
        }
        Fixture.serve();
    }
}
