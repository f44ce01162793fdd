package dev.millrace.client;

import dev.millrace.client.internal.cluster.Requests;
import dev.millrace.client.internal.meters.Meters;
import dev.millrace.client.internal.meters.RegistryMeters;
import dev.millrace.client.internal.transport.GrpcTransport;
import dev.millrace.proto.Address;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A client of one cluster: one I/O thread, and a connection to each node that it needs. Safe for any thread; an
 * application needs only one.
 *
 * <pre>{@code
 * try (var millrace = Millrace.connect("127.0.0.1:19021")) {
 *     millrace.admin().createTopic(TopicSpec.named("orders").partitions(6)).await();
 *     Receipt receipt = millrace.producer().send("orders", key, value).join();
 * }
 * }</pre>
 *
 * Calls that wait throw {@link MillraceException} if they fail. If their thread is interrupted they throw {@link
 * java.util.concurrent.CancellationException} and leave it interrupted; the operation itself may go on.
 */
public final class Millrace implements AutoCloseable {
    private final GrpcTransport transport;
    private final Session session;

    private Millrace(List<Address> seeds, long requestTimeoutMs, Meters meters) {
        transport = new GrpcTransport();
        session = new Session(transport, seeds, requestTimeoutMs, meters);
    }

    /** Connects with the default settings: see {@link #builder} and {@link Builder#connect}. */
    public static Millrace connect(String addresses) {
        return builder(addresses).connect();
    }

    /**
     * Takes the gRPC addresses of one or more nodes, as {@code host:port,host:port}. The others are learned from them.
     *
     * @throws IllegalArgumentException if the text is not of that form
     */
    public static Builder builder(String addresses) {
        return new Builder(addresses);
    }

    /** A new producer with the default settings. */
    public Producer producer() {
        return producerBuilder().build();
    }

    /** For a producer with other settings. */
    public Producer.Builder producerBuilder() {
        return new Producer.Builder(session);
    }

    /** A new consumer with the default settings. */
    public Consumer consumer() {
        return consumerBuilder().build();
    }

    /** For a consumer with other settings. */
    public Consumer.Builder consumerBuilder() {
        return new Consumer.Builder(session);
    }

    /** A new member of the group, with the default settings, which will read its share of these topics. */
    public GroupConsumer groupConsumer(String group, String... topics) {
        return groupConsumerBuilder(group).topics(topics).build();
    }

    /** For members of the group with other settings. */
    public GroupConsumerBuilder groupConsumerBuilder(String group) {
        return new GroupConsumerBuilder(session, group);
    }

    /** It holds nothing of its own, and needs no closing. */
    public Admin admin() {
        return new Admin(session);
    }

    /**
     * Closes the consumers, all at once, then the producers and the connections. It waits for the records that have been
     * sent and for the admin's changes, unless the thread is interrupted. A rebalance callback cannot call it.
     */
    @Override
    public void close() {
        session.requireMayBlock();
        session.readers.forEach(PartitionReader::requireMayClose);
        try {
            session.close();
        } finally {
            transport.close();
        }
    }

    /** Each method throws {@link IllegalArgumentException} for a value out of range. */
    public static final class Builder {
        private final List<Address> seeds;
        private long connectTimeoutMs = 10_000;
        private long requestTimeoutMs = 30_000;
        private Meters meters = Meters.NONE;

        private java.util.function.@Nullable Consumer<String> onObstacle;

        private Builder(String addresses) {
            seeds = Arrays.stream(addresses.split(",", -1)).map(Builder::parse).toList();
        }

        private static Address parse(String text) {
            Address address = Address.parse(text.strip());
            if (!address.host().matches("[\\w.:%-]+") || address.port() == 0) {
                throw new IllegalArgumentException("'" + text + "' is not a node's address, such as 127.0.0.1:19021");
            }
            return address;
        }

        /** How long {@link #connect} tries to reach a node. 10 seconds by default. */
        public Builder connectTimeout(Duration timeout) {
            connectTimeoutMs = Arguments.millis("connectTimeout", timeout, 1);
            return this;
        }

        /** How long an admin call, or a look-up of a topic or an offset, is tried. 30 seconds by default. */
        public Builder requestTimeout(Duration timeout) {
            requestTimeoutMs = Arguments.millis("requestTimeout", timeout, 1);
            return this;
        }

        /**
         * Hears, in words for people, what producers and consumers are waiting out: a full disk, a log that cannot be
         * read, a partition that stays without a leader. It runs on the I/O thread, at most twice a minute for each kind
         * of cause. By default these are logged as warnings.
         */
        public Builder onObstacle(java.util.function.Consumer<String> listener) {
            onObstacle = Objects.requireNonNull(listener, "listener");
            return this;
        }

        /**
         * Has producers and consumers report to this registry, under {@code millrace.client.*} with the label {@code
         * client=name}. Clients of one name add up. By default nothing is measured, and Micrometer is not needed.
         */
        public Builder metrics(MeterRegistry registry, String name) {
            meters = new RegistryMeters(
                    Objects.requireNonNull(registry, "registry"), Objects.requireNonNull(name, "name"));
            return this;
        }

        /**
         * Waits until a node answers.
         *
         * @throws MillraceException.TimedOut if none does
         */
        public Millrace connect() {
            var client = new Millrace(seeds, requestTimeoutMs, meters);
            Session session = client.session;
            var listener = onObstacle;
            if (listener != null) {
                session.transport.execute(() -> session.cluster.obstacles().tell(listener));
            }
            try {
                session.call(() -> new Requests(session.transport, session.nodes, connectTimeoutMs)
                        .cluster()
                        .thenAccept(session.nodes::learn));
                return client;
            } catch (RuntimeException e) {
                client.close();
                throw e;
            }
        }
    }
}
