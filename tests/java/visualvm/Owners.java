import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Structures in which it is not obvious who retains what. Each role has a class of its own, so
 * that the sizes by class tell them apart. All hang on static fields, and none on a thread.
 */
public final class Owners {
    static final int KIB = 1024;
    static final ReferenceQueue<Object> queue = new ReferenceQueue<>();

    static Node sole, left, right, diamond, ring, strong, weak, soft, phantom, library, tangle;

    static class Node {
        Object first, second;

        Node holding(Object first, Object second) {
            this.first = first;
            this.second = second;
            return this;
        }

        Node holding(Object first, int kib) {
            return holding(first, new byte[kib * KIB]);
        }
    }

    static final class Sole extends Node {}
    static final class Sharer extends Node {}
    static final class Shared extends Node {}
    static final class Top extends Node {}
    static final class Side extends Node {}
    static final class Bottom extends Node {}
    static final class Ring extends Node {}
    static final class Link extends Node {}
    static final class StrongHolder extends Node {}
    static final class WeakHolder extends Node {}
    static final class SoftHolder extends Node {}
    static final class PhantomHolder extends Node {}
    static final class AlsoStrong extends Node {}
    static final class Referent extends Node {}
    static final class Library extends Node {}
    static final class Book extends Node {}
    static final class Tangle extends Node {}
    static final class Red extends Node {}
    static final class Green extends Node {}
    static final class Blue extends Node {}

    static void share() {
        sole = new Sole().holding(new long[300 * KIB], new Object[1001]);
        Node shared = new Shared().holding(null, 2000);
        left = new Sharer().holding(shared, 3);
        right = new Sharer().holding(shared, 5);
        Node bottom = new Bottom().holding(null, 700);
        diamond = new Top().holding(new Side().holding(bottom, 600),
                                    new Side().holding(bottom, 500));
    }

    /** It is entered at two places, so that no link retains more than half. */
    static Node ring(int length) {
        Node last = new Link().holding(null, 1);
        Node head = last;
        Node middle = null;
        for (int i = 1; i < length; i++) {
            head = new Link().holding(head, 1);
            middle = i == length / 2 ? head : middle;
        }
        last.first = head;
        return new Ring().holding(head, middle);
    }

    static void refer() {
        Node both = new AlsoStrong().holding(null, 400);
        strong = new StrongHolder().holding(both, 900);
        weak = new WeakHolder().holding(
            new WeakReference<>(both), new WeakReference<>(new Referent().holding(null, 100)));
        soft = new SoftHolder().holding(
            new SoftReference<>(both), new SoftReference<>(new Referent().holding(null, 200)));
        phantom = new PhantomHolder().holding(
            new PhantomReference<>(both, queue),
            new PhantomReference<>(new Referent().holding(null, 300), queue));
    }

    /** The JDK's collections, of which one has back links, with some values in both. */
    static Node library(int books) {
        Map<String, Node> byTitle = new HashMap<>();
        List<Node> lent = new LinkedList<>();
        for (int i = 0; i < books; i++) {
            Node book = new Book().holding("title " + i, new int[i % 50]);
            byTitle.put((String) book.first, book);
            if (i % 3 == 0) {
                lent.add(book);
            }
        }
        return new Library().holding(byTitle, lent);
    }

    /** A random tree, which keeps every node reachable, with random edges in its free fields. */
    static Node tangle(int size, Random random) {
        List<Node> nodes = new ArrayList<>();
        nodes.add(new Red());
        while (nodes.size() < size) {
            Node parent = nodes.get(random.nextInt(nodes.size()));
            Node child = new Node[] {new Red(), new Green(), new Blue()}[random.nextInt(3)];
            if (adopt(parent, child)) {
                nodes.add(child);
            }
        }
        for (int i = 0; i < size / 4; i++) {
            adopt(nodes.get(random.nextInt(size)), nodes.get(random.nextInt(size)));
        }
        for (Node node : nodes) {
            adopt(node, new short[random.nextInt(400)]);
        }
        return new Tangle().holding(nodes.get(0), nodes.get(size / 2));
    }

    static boolean adopt(Node parent, Object child) {
        if (parent.first == null) {
            parent.first = child;
        } else if (parent.second == null) {
            parent.second = child;
        } else {
            return false;
        }
        return true;
    }

    public static void main(String[] args) throws Exception {
        share();
        ring = ring(1000);
        library = library(5000);
        tangle = tangle(5000, new Random(1));
        System.gc(); // so that the JDK's dump has no garbage of these classes
        refer();
        Fixture.serve();
    }
}
