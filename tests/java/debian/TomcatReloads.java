import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.logging.LogManager;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** A Tomcat without a connector, whose one application is reloaded 19 times. */
public final class TomcatReloads {
    private TomcatReloads() {}

    public static void main(String[] args) throws Exception {
        LogManager.getLogManager().reset();
        Path application = Paths.get("shop").toAbsolutePath();
        Path classes = Files.createDirectories(application.resolve("WEB-INF/classes"));
        Files.write(classes.resolve("ShopListener.class"), Fixture.codeOf("ShopListener"));
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        Context context = tomcat.addContext("/shop", application.toString());
        context.addLifecycleListener(event -> {
            if (event.getType().equals(Context.BEFORE_START_EVENT)) {
                context.addApplicationListener("ShopListener");
            }
        });
        tomcat.start();
        for (int i = 0; i < 19; i++) {
            context.reload();
        }
        Fixture.serve();
    }
}
