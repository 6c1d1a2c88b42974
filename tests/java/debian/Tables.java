import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;

/** An H2 database in memory, with one large table. */
public final class Tables {
    private Tables() {}

    public static void main(String[] args) throws Exception {
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1");
             Statement statement = connection.createStatement()) {
            statement.execute("create table orders(id int primary key, note varchar) as "
                + "select x, repeat('n', 200) || x from system_range(1, 50000)");
        }
        Fixture.serve();
    }
}
