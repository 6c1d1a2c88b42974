/**
 * A singly linked list of args[0] nodes, whose dominator tree is as deep as the list is long.
 * Prints "ready", and ends with its input.
 */
public final class Chain {
    static Chain head;

    final Chain next;

    Chain(Chain next) {
        this.next = next;
    }

    public static void main(String[] args) throws Exception {
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            head = new Chain(head);
        }
        System.out.println("ready");
        System.in.read();
    }
}
