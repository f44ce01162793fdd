package dev.millrace.metadata.state;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration.Standing;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.BrokerRegistered;
import dev.millrace.proto.metadata.BrokerRun;
import dev.millrace.proto.metadata.BrokerSettingsSet;
import dev.millrace.proto.metadata.CallAnswered;
import dev.millrace.proto.metadata.DiskChanged;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.MetadataEntry;
import dev.millrace.proto.metadata.MetadataRecord;
import dev.millrace.proto.metadata.NodeDefaultsSet;
import dev.millrace.proto.metadata.PartitionChanged;
import dev.millrace.proto.metadata.PartitionsAdded;
import dev.millrace.proto.metadata.PossibleLoss;
import dev.millrace.proto.metadata.StandingChanged;
import dev.millrace.proto.metadata.TopicCreated;
import dev.millrace.proto.metadata.TopicDefaultsSet;
import dev.millrace.proto.metadata.TopicOutcome;
import dev.millrace.proto.metadata.TopicSettingsSet;
import dev.millrace.runtime.BrokenInvariant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Makes the records of the metadata log, for decisions and snapshots alike, and packs them into entries. */
public final class Records {
    /** The highest format level that this build reads, and the one at which it founds a cluster. */
    public static final int FORMAT_LEVEL = 1;

    private Records() {}

    public static ByteString pack(List<MetadataRecord> records) {
        return MetadataEntry.newBuilder().addAllRecords(records).build().toByteString();
    }

    static List<MetadataRecord> unpack(ByteString entry) {
        try {
            return MetadataEntry.parseFrom(entry).getRecordsList();
        } catch (InvalidProtocolBufferException e) {
            throw new BrokenInvariant("A metadata entry of " + entry.size() + " bytes does not parse: " + e);
        }
    }

    public static MetadataRecord formatLevel(int level) {
        return MetadataRecord.newBuilder().setFormatLevel(level).build();
    }

    public static MetadataRecord topicDefaultsSet(ClusterSettings.Values values) {
        return MetadataRecord.newBuilder()
                .setTopicDefaultsSet(TopicDefaultsSet.newBuilder()
                        .putAllLiveValues(values.live())
                        .putAllValues(values.file()))
                .build();
    }

    public static MetadataRecord nodeDefaultsSet(Map<String, String> live) {
        return MetadataRecord.newBuilder()
                .setNodeDefaultsSet(NodeDefaultsSet.newBuilder().putAllLiveValues(live))
                .build();
    }

    public static MetadataRecord brokerSettingsSet(int nodeId, ClusterSettings.Values values) {
        return MetadataRecord.newBuilder()
                .setBrokerSettingsSet(BrokerSettingsSet.newBuilder()
                        .setNodeId(nodeId)
                        .putAllLiveValues(values.live())
                        .putAllValues(values.file()))
                .build();
    }

    public static MetadataRecord brokerRegistered(int nodeId, long brokerEpoch, BrokerRun run, Standing standing) {
        return MetadataRecord.newBuilder()
                .setBrokerRegistered(BrokerRegistered.newBuilder()
                        .setNodeId(nodeId)
                        .setBrokerEpoch(brokerEpoch)
                        .setRun(run)
                        .setStanding(Protos.encode(standing)))
                .build();
    }

    public static MetadataRecord standingChanged(int nodeId, Standing standing) {
        return MetadataRecord.newBuilder()
                .setStandingChanged(
                        StandingChanged.newBuilder().setNodeId(nodeId).setStanding(Protos.encode(standing)))
                .build();
    }

    public static MetadataRecord diskChanged(int nodeId, DiskHealth disk) {
        return MetadataRecord.newBuilder()
                .setDiskChanged(DiskChanged.newBuilder().setNodeId(nodeId).setDisk(Protos.encode(disk)))
                .build();
    }

    public static MetadataRecord topicSettingsSet(UUID id, Map<String, String> settings) {
        return MetadataRecord.newBuilder()
                .setTopicSettingsSet(TopicSettingsSet.newBuilder()
                        .setTopicId(Protos.encode(id))
                        .putAllSettings(settings))
                .build();
    }

    public static MetadataRecord topicCreated(UUID id, String name, Map<String, String> settings) {
        return MetadataRecord.newBuilder()
                .setTopicCreated(TopicCreated.newBuilder()
                        .setTopicId(Protos.encode(id))
                        .setName(name)
                        .putAllSettings(settings))
                .build();
    }

    public static MetadataRecord partitionsAdded(UUID topicId, List<PartitionState> partitions) {
        PartitionsAdded.Builder added = PartitionsAdded.newBuilder().setTopicId(Protos.encode(topicId));
        partitions.forEach(p -> added.addPartitions(Protos.encode(p).addAllReplicas(p.replicas())));
        return MetadataRecord.newBuilder().setPartitionsAdded(added).build();
    }

    public static MetadataRecord partitionChanged(
            PartitionId id, PartitionState state, ElectionReason election, @Nullable PossibleLoss loss) {
        PartitionChanged.Builder changed = PartitionChanged.newBuilder()
                .setTopicId(Protos.encode(id.topicId()))
                .setIndex(id.index())
                .setState(Protos.encode(state))
                .setElection(election);
        return MetadataRecord.newBuilder()
                .setPartitionChanged(loss == null ? changed : changed.setLoss(loss))
                .build();
    }

    public static MetadataRecord replicasAdded(PartitionId id, PartitionState state) {
        MetadataRecord.Builder record =
                partitionChanged(id, state, ElectionReason.ELECTION_REASON_UNSPECIFIED, null).toBuilder();
        record.getPartitionChangedBuilder().getStateBuilder().addAllReplicas(state.replicas());
        return record.build();
    }

    static PartitionId partitionOf(PartitionChanged record) {
        return new PartitionId(Protos.decode(record.getTopicId()), record.getIndex());
    }

    public static MetadataRecord topicDeleted(UUID id) {
        return MetadataRecord.newBuilder().setTopicDeleted(Protos.encode(id)).build();
    }

    public static MetadataRecord nextProducerId(long id) {
        return MetadataRecord.newBuilder().setNextProducerId(id).build();
    }

    public static MetadataRecord callAnswered(UUID callId, TopicOutcome outcome) {
        return MetadataRecord.newBuilder()
                .setCallAnswered(CallAnswered.newBuilder()
                        .setCallId(Protos.encode(callId))
                        .setOutcome(outcome))
                .build();
    }
}
