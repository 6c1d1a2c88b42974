import javax.jms.Connection;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Queue;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Keeps a large, constant backlog in ActiveMQ, and now and then forgets to close a session. */
public final class BrokerClient {
    /** Short, so that even on a busy machine no message waits for half of a sampling period. */
    private static final int BACKLOG = 200;

    private BrokerClient() {}

    static void audit(Connection connection) throws Exception {
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        session.createConsumer(session.createTopic("audit"));
    }

    static void work(Connection connection) throws Exception {
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        Queue queue = session.createQueue("orders?consumer.prefetchSize=1");
        MessageProducer producer = session.createProducer(queue);
        MessageConsumer consumer = session.createConsumer(queue);
        String text = new String(new char[100_000]).replace('\0', 'x');
        for (int i = 0; !Fixture.finishing; i++) {
            producer.send(session.createTextMessage(text + i));
            if (i >= BACKLOG) {
                consumer.receive();
            }
            if (i % 10 == 0) {
                audit(connection);
                Thread.sleep(5);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Connection connection = new ActiveMQConnectionFactory("vm://localhost?broker.persistent=false"
            + "&broker.useJmx=false&broker.advisorySupport=false&broker.useShutdownHook=false")
            .createConnection();
        connection.start();
        Fixture.start("orders", () -> work(connection));
        Fixture.serve();
    }
}
