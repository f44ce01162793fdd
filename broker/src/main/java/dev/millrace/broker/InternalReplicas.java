package dev.millrace.broker;

import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells the observers of internal topics which replicas this broker has. */
final class InternalReplicas implements InternalLogs {
    private final BrokerParts broker;
    private final Map<String, Observer> observers = new HashMap<>();
    private final Map<PartitionId, InternalReplica> replicas = new LinkedHashMap<>();

    InternalReplicas(BrokerParts broker) {
        this.broker = broker;
    }

    @Override
    public void observe(String topic, Observer observer) {
        observers.put(topic, observer);
    }

    /** What the partitions of internal topics share. */
    BrokerParts parts() {
        return broker;
    }

    /** A partition that this broker holds; null if nobody observes its topic. */
    @Nullable
    InternalReplica replica(Topic topic, PartitionId id) {
        Observer observer = observers.get(topic.name());
        return observer == null ? null : replicas.computeIfAbsent(id, any -> new InternalReplica(broker, id, observer));
    }

    void dropAll() {
        List<InternalReplica> dropped = List.copyOf(replicas.values());
        replicas.clear();
        dropped.forEach(InternalReplica::drop);
    }
}
