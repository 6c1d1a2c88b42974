/** args[0] parked virtual threads, each with its number in a local. Half see a collection. */
public final class Crowd {
    static Thread[] threads;

    record Ticket(int number) {}

    static void queue(int number) {
        Ticket ticket = new Ticket(number);
        Gate.use(ticket);
        Gate.pass();
        Gate.use(ticket);
    }

    public static void main(String[] args) throws Exception {
        Gate.closed = true;
        threads = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < threads.length; i++) {
            int number = i;
            threads[i] = Thread.startVirtualThread(() -> queue(number));
            if (i == threads.length / 2) {
                System.gc();
            }
        }
        for (Thread thread : threads) {
            Fixture.awaitState(thread, Thread.State.WAITING);
        }
        Fixture.serve();
    }
}
