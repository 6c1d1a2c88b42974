import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;

/** A web application that leaves a value in the thread that started it. */
public final class ShopListener implements ServletContextListener {
    private static final ThreadLocal<Object> CURRENT = new ThreadLocal<>();

    @Override
    public void contextInitialized(ServletContextEvent event) {
        CURRENT.set(this);
    }
}
