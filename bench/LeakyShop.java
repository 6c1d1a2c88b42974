import java.util.ArrayList;
import java.util.List;

/**
 * Shop, with a thread that keeps about 2 MiB a second once the shop is open. It forgets what is
 * older than 10 seconds, so that a long run does not outgrow the heap.
 */
public final class LeakyShop {
    static final List<byte[]> receipts = new ArrayList<>();

    static void leak() {
        try {
            while (Shop.longestGap.get() == 0) {
                Thread.sleep(10);
            }
            while (true) {
                receipts.add(new byte[20_000]);
                if (receipts.size() > 1000) {
                    receipts.remove(0);
                }
                Thread.sleep(10);
            }
        } catch (InterruptedException never) {
            throw new IllegalStateException(never);
        }
    }

    public static void main(String[] args) throws Exception {
        Thread leaker = new Thread(LeakyShop::leak, "leaker");
        leaker.setDaemon(true);
        leaker.start();
        Shop.main(args);
    }
}
