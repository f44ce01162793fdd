package dev.millrace.client;

import static java.util.Objects.requireNonNull;

import dev.millrace.client.internal.group.MemberSettings;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.GroupSubscription;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.BiConsumer;

/**
 * The settings of a {@link GroupConsumer}; only {@link #topics} or {@link #pattern} is required. Each method throws {@link
 * IllegalArgumentException} for a value out of range. What only the cluster can judge makes the first polls throw.
 *
 * <p>Callbacks run on the thread that polls or closes, with the partitions that change and no others. What one throws
 * comes out of that poll, and the change stands.
 */
public final class GroupConsumerBuilder {
    int prefetchBytes = PartitionReader.DEFAULT_PREFETCH_BYTES;
    int maxPollRecords = PartitionReader.DEFAULT_POLL_RECORDS;
    BiConsumer<GroupConsumer, List<TopicPartition>> onAssigned = (consumer, partitions) -> {};
    BiConsumer<GroupConsumer, List<TopicPartition>> onRevoked = (consumer, partitions) -> {};
    BiConsumer<GroupConsumer, List<TopicPartition>> onLost = (consumer, partitions) -> {};

    private final Session session;
    private final String group;
    private List<String> topics = List.of();
    private String pattern = "";
    private Edge startAt = Edge.EDGE_START;
    private String clientId = "millrace-java";
    private String instanceId = "";
    private String assignor = "";
    private int sessionTimeoutMs;
    private int graceMs = 2_000;
    private long processingTimeoutMs = 300_000;
    private long commitIntervalMs = 1_000;
    private boolean manualCommit;
    private boolean failOnLoss;

    GroupConsumerBuilder(Session session, String group) {
        this.session = session;
        this.group = notEmpty("the group's name", group);
    }

    /** The topics to read. They need not exist yet. */
    public GroupConsumerBuilder topics(String... names) {
        return topics(List.of(names));
    }

    /** The topics to read. They need not exist yet. */
    public GroupConsumerBuilder topics(Collection<String> names) {
        topics = List.copyOf(names);
        return this;
    }

    /** Also reads each topic, present or future, whose whole name matches. The syntax is RE2's, not quite Java's. */
    public GroupConsumerBuilder pattern(String regex) {
        pattern = notEmpty("the pattern", regex);
        return this;
    }

    /**
     * Where the group has no offset, begins at the end instead of the start. That end is committed, so no later record is
     * skipped if the partition moves. A partition that is added under the group is still read from its start.
     */
    public GroupConsumerBuilder startAtEnd() {
        startAt = Edge.EDGE_END;
        return this;
    }

    /** Nothing is committed unless the application commits it: not on a rebalance, nor on closing. */
    public GroupConsumerBuilder manualCommit() {
        manualCommit = true;
        return this;
    }

    /** The least time between automatic commits, which polls make. 1 second by default. */
    public GroupConsumerBuilder commitInterval(Duration interval) {
        commitIntervalMs = Arguments.millis("commitInterval", interval, 1);
        return this;
    }

    /**
     * Makes polls throw when the log no longer has the member's place. By default it logs a warning and reads on: from
     * the start if the offset is out of range, as after retention, or from where an unclean election cut the log. A place
     * that the application has just sought always throws, and a deleted topic never does.
     */
    public GroupConsumerBuilder failOnLoss() {
        failOnLoss = true;
        return this;
    }

    /**
     * Makes the member static: when it closes or dies, its partitions wait for a member with the same id until its session
     * ends. While another has the id, polls return nothing; after a session time-out they throw {@link
     * MillraceException.DuplicateInstance}.
     */
    public GroupConsumerBuilder instanceId(String id) {
        instanceId = notEmpty("the instance id", id);
        return this;
    }

    /** By default it names none, and a group in which nobody does is {@linkplain Assignor#UNIFORM uniform}. */
    public GroupConsumerBuilder assignor(Assignor choice) {
        assignor = choice.name().toLowerCase(Locale.ROOT);
        return this;
    }

    /** What descriptions of the group call the member's client. */
    public GroupConsumerBuilder clientId(String id) {
        clientId = requireNonNull(id, "id");
        return this;
    }

    /** How long the partitions wait for a member that has gone silent. 10 seconds by default, or 45 if it is static. */
    public GroupConsumerBuilder sessionTimeout(Duration timeout) {
        sessionTimeoutMs = intMillis("sessionTimeout", timeout, 1_000);
        return this;
    }

    /**
     * How long the partitions wait when the member's connection breaks, as it does when its process is killed; at most the
     * session time-out. Polls return nothing while the coordinator has been silent for this long. 2 seconds by default.
     */
    public GroupConsumerBuilder gracePeriod(Duration period) {
        graceMs = intMillis("gracePeriod", period, 250);
        return this;
    }

    /**
     * The longest between polls, or for one record's handler. The member then leaves; its next poll reports its partitions
     * lost, and joins anew. 5 minutes by default.
     */
    public GroupConsumerBuilder processingTimeout(Duration timeout) {
        processingTimeoutMs = Arguments.millis("processingTimeout", timeout, 100);
        return this;
    }

    /** Fetching pauses while this much waits to be polled; each leader may add some 6 MiB. 16 MiB by default. */
    public GroupConsumerBuilder prefetchBytes(int bytes) {
        prefetchBytes = Arguments.within("prefetchBytes", bytes, 1, Integer.MAX_VALUE);
        return this;
    }

    /** The most records that one poll returns. 1,000 by default. */
    public GroupConsumerBuilder maxPollRecords(int records) {
        maxPollRecords = Arguments.within("maxPollRecords", records, 1, Integer.MAX_VALUE);
        return this;
    }

    /** Runs before any record of these partitions is handed out, so it may seek in them. */
    public GroupConsumerBuilder onAssigned(BiConsumer<GroupConsumer, List<TopicPartition>> callback) {
        onAssigned = requireNonNull(callback, "callback");
        return this;
    }

    /**
     * Runs while these partitions are still the member's, so it may commit in them; their next owners wait for it. The
     * automatic commit follows, unless it throws.
     */
    public GroupConsumerBuilder onRevoked(BiConsumer<GroupConsumer, List<TopicPartition>> callback) {
        onRevoked = requireNonNull(callback, "callback");
        return this;
    }

    /** Runs in place of {@link #onRevoked} when the member finds that it was dropped. It is too late to commit. */
    public GroupConsumerBuilder onLost(BiConsumer<GroupConsumer, List<TopicPartition>> callback) {
        onLost = requireNonNull(callback, "callback");
        return this;
    }

    /**
     * A new member each time.
     *
     * @throws IllegalArgumentException if there is neither a topic nor a pattern
     */
    public GroupConsumer build() {
        return new GroupConsumer(subscription(topics, pattern), session, this);
    }

    static GroupSubscription subscription(Collection<String> topics, String pattern) {
        if (topics.isEmpty() && pattern.isEmpty()) {
            throw new IllegalArgumentException("a group consumer needs a topic or a pattern to subscribe to");
        }
        topics.forEach(topic -> notEmpty("a topic's name", topic));
        return GroupSubscription.newBuilder()
                .addAllTopics(topics)
                .setPattern(pattern)
                .build();
    }

    MemberSettings settings() {
        int sessionMs = sessionTimeoutMs > 0 ? sessionTimeoutMs : instanceId.isEmpty() ? 10_000 : 45_000;
        return new MemberSettings(
                group,
                UUID.randomUUID().toString(),
                clientId,
                instanceId,
                assignor,
                startAt,
                sessionMs,
                Math.min(graceMs, sessionMs),
                processingTimeoutMs,
                manualCommit ? MemberSettings.MANUAL : commitIntervalMs,
                session.requests.timeoutMs(),
                failOnLoss);
    }

    private static int intMillis(String name, Duration value, long leastMs) {
        return (int) Math.min(Arguments.millis(name, value, leastMs), Integer.MAX_VALUE);
    }

    private static String notEmpty(String name, String value) {
        if (value.isEmpty()) {
            throw new IllegalArgumentException(name + " cannot be empty");
        }
        return value;
    }
}
