package dev.millrace.metadata.state;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.metadata.MetadataRecord;
import java.util.UUID;
import org.pcollections.PSortedMap;
import org.pcollections.TreePMap;

/**
 * All that the metadata log says up to some point: the image, and what only the controller and its callers need.
 *
 * @param formatLevel 0 until the first controller has started
 * @param runIds the run behind each broker's registration, by node id
 */
public record ClusterState(
        MetadataImage image, int formatLevel, PSortedMap<Integer, UUID> runIds, RecentCalls calls, TopicIndex index) {
    public static final ClusterState EMPTY =
            new ClusterState(MetadataImage.EMPTY, 0, TreePMap.empty(), RecentCalls.NONE, TopicIndex.EMPTY);

    /** The one way in which a state changes: for the controller's decisions, the committed log and snapshots. */
    public ClusterState apply(MetadataRecord record) {
        return Replay.apply(this, record);
    }

    /** The epoch of that run, if it is the broker's current one; otherwise {@link BrokerSession#NO_EPOCH}. */
    public long brokerEpoch(int nodeId, UUID runId) {
        Registration broker = image.broker(nodeId);
        return broker != null && runId.equals(runIds.get(nodeId)) ? broker.brokerEpoch() : BrokerSession.NO_EPOCH;
    }

    public boolean isCurrentRun(int nodeId, long brokerEpoch) {
        Registration broker = image.broker(nodeId);
        return broker != null && broker.brokerEpoch() == brokerEpoch;
    }

    public boolean isActive(int nodeId) {
        Registration broker = image.broker(nodeId);
        return broker != null && broker.standing() == Registration.Standing.ACTIVE;
    }

    /** That of a broker that is not registered is offline. */
    public DiskHealth disk(int nodeId) {
        Registration broker = image.broker(nodeId);
        return broker == null ? DiskHealth.OFFLINE : broker.disk();
    }

    /** Whether it is active, with a disk that takes writes. */
    public boolean isHealthy(int nodeId) {
        return isActive(nodeId) && disk(nodeId) == DiskHealth.HEALTHY;
    }

    public boolean isLive(int nodeId) {
        Registration broker = image.broker(nodeId);
        return broker != null && broker.isLive();
    }

    ClusterState with(MetadataImage next) {
        return new ClusterState(next, formatLevel, runIds, calls, index);
    }

    ClusterState with(TopicIndex next) {
        return new ClusterState(image, formatLevel, runIds, calls, next);
    }
}
