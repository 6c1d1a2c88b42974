/** Leaking, with workers that are virtual threads. */
public final class LeakingVirtually {
    public static void main(String[] args) throws Exception {
        Leaking.maker = (group, task, name) -> Thread.ofVirtual().name(name).unstarted(task);
        Leaking.main(args);
    }
}
