package dev.millrace.client.internal.produce;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.Obstacles;
import dev.millrace.client.internal.cluster.Requests;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.meters.Meters;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Failure;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The heart of one producer: it takes the batches that callers have started to their leaders' streams. */
public final class Dispatcher implements ClusterView.Listener {
    private static final long TICK_MS = 100;
    /** A batch that has waited this long makes the metadata suspect. */
    private static final long STALL_MS = 1_000;

    private final Transport transport;
    private final ClusterView cluster;
    private final ProducerSettings settings;
    private final int spread;
    private final Semaphore memory;
    private final ProducerIds producerIds;

    private final Map<String, TopicBuffer> topics = new ConcurrentHashMap<>();
    private final Queue<PartitionSender> noticed = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean awake = new AtomicBoolean();

    private final Map<Integer, LeaderStream> streams = new LinkedHashMap<>();
    /** The partitions that may have batches. Only these cost anything on a tick. */
    private final Set<PartitionSender> active = new LinkedHashSet<>();

    private boolean ticking;
    private @Nullable Failure closedBy;

    /** {@code spread} picks the partition that records without a key go to first; producers should differ in it. */
    public Dispatcher(
            Transport transport, Requests requests, ClusterView cluster, ProducerSettings settings, int spread) {
        this.transport = transport;
        this.cluster = cluster;
        this.settings = settings;
        this.spread = spread;
        this.memory = new Semaphore(settings.bufferBytes(), true);
        this.producerIds = new ProducerIds(transport, requests, this::offerAll);
        cluster.addListener(this);
    }

    /** Any thread. Null until the topic has been {@linkplain #lookUp looked up}, and again once it is deleted. */
    public @Nullable TopicBuffer topic(String name) {
        return topics.get(name);
    }

    /** Any thread. Completes once every record appended before the call has its outcome. */
    public CompletableFuture<?> flushed() {
        return CompletableFuture.allOf(topics.values().stream()
                .flatMap(topic -> topic.partitions().stream())
                .map(partition -> partition.buffer().flushed())
                .toArray(CompletableFuture<?>[]::new));
    }

    public CompletableFuture<TopicBuffer> lookUp(String name) {
        producerIds.get(); // So that the id is fetched meanwhile.
        return cluster.lookUp(name, true).thenApply(view -> {
            if (closedBy != null) {
                throw MillraceException.of(closedBy, false);
            }
            TopicBuffer topic = topics.get(name);
            if (topic == null) {
                topic = new TopicBuffer(view, settings, memory, Math.floorMod(spread, view.partitionCount()));
                grow(topic);
                topics.put(name, topic);
            }
            return topic;
        });
    }

    /** Fails what has no outcome yet. */
    public void close(Failure cause) {
        closedBy = cause;
        cluster.removeListener(this);
        topics.values().forEach(topic -> topic.partitions().forEach(partition -> partition.close(cause)));
        streams.values().forEach(LeaderStream::close);
    }

    @Override
    public void onLeaderChanged(TopicView view, int partition) {
        TopicBuffer topic = topics.get(view.name());
        if (topic != null) {
            grow(topic);
            topic.partitions().get(partition).onLeaderChanged();
        }
    }

    @Override
    public void onTopicDeleted(TopicView view) {
        TopicBuffer topic = topics.get(view.name());
        if (topic != null) {
            topic.partitions().forEach(partition -> partition.close(view.deletion()));
            topics.remove(view.name()); // Only now, so that a flush waits for those records.
        }
    }

    private void grow(TopicBuffer topic) {
        topic.grow(index -> new PartitionSender(topic.view(), index, this, memory, topic.compressor()));
    }

    /** Any thread. The next pump looks at this partition. */
    void notice(PartitionSender partition) {
        noticed.add(partition);
    }

    /** Any thread. Has a pump run soon; many calls share one. */
    void wake() {
        if (!awake.get() && awake.compareAndSet(false, true)) {
            transport.execute(() -> {
                awake.set(false);
                pump();
            });
        }
    }

    private void pump() {
        for (PartitionSender partition; (partition = noticed.poll()) != null; ) {
            active.add(partition);
            partition.offer();
        }
        streams.values().forEach(LeaderStream::sendOffered);
        if (!noticed.isEmpty()) {
            wake(); // Its caller may have counted on a stream that has just stopped holding.
        }
        if (!ticking && !active.isEmpty()) {
            ticking = true;
            transport.schedule(TICK_MS, this::tick);
        }
    }

    private void offerAll() {
        active.forEach(PartitionSender::offer);
        pump();
    }

    private void tick() {
        ticking = false;
        long nowMs = transport.nowMs();
        active.removeIf(PartitionSender::isIdle);
        for (PartitionSender partition : active) {
            // Before they expire: with a short time-out, no batch would ever be seen to have waited.
            if (partition.hasWaitedSince(nowMs - Math.min(STALL_MS, settings.deliveryTimeoutMs()))) {
                cluster.doubt();
            }
            partition.expire(nowMs - settings.deliveryTimeoutMs());
            if (partition.holdsRecordsSince(nowMs - Obstacles.PATIENCE_MS)) {
                partition.reportTrouble();
            }
        }
        streams.values().forEach(LeaderStream::checkForSilence);
        pump();
    }

    @Nullable
    LeaderStream streamTo(int nodeId) {
        return nodeId == TopicView.NO_LEADER
                ? null
                : streams.computeIfAbsent(nodeId, id -> new LeaderStream(id, transport, cluster, settings, this::pump));
    }

    Transport transport() {
        return transport;
    }

    ProducerSettings settings() {
        return settings;
    }

    Obstacles obstacles() {
        return cluster.obstacles();
    }

    Meters meters() {
        return cluster.meters();
    }

    ProducerIds producerIds() {
        return producerIds;
    }
}
