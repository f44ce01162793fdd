package dev.millrace.metadata.state;

import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Registration.Standing;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.SettingChanges.Operation;
import dev.millrace.proto.Address;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.metadata.BrokerRegistered;
import dev.millrace.proto.metadata.BrokerRun;
import dev.millrace.proto.metadata.BrokerStanding;
import dev.millrace.proto.metadata.DiskState;
import dev.millrace.proto.metadata.HostPort;
import dev.millrace.proto.metadata.PartitionData;
import dev.millrace.proto.metadata.Uuid;
import dev.millrace.proto.peer.QuorumDescription;
import dev.millrace.proto.peer.SettingEdit;
import dev.millrace.proto.peer.SettingEdits;
import dev.millrace.raft.QuorumStatus;
import dev.millrace.runtime.BrokenInvariant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** Values to their protobuf form, and back. */
public final class Protos {
    private Protos() {}

    public static Uuid encode(UUID id) {
        return Uuid.newBuilder()
                .setHigh(id.getMostSignificantBits())
                .setLow(id.getLeastSignificantBits())
                .build();
    }

    public static BrokerRun encode(UUID runId, UUID storageId, Endpoints endpoints) {
        BrokerRun.Builder run = BrokerRun.newBuilder()
                .setRunId(encode(runId))
                .setStorageId(encode(storageId))
                .setPeer(encode(endpoints.peer()))
                .setGrpc(encode(endpoints.grpc()));
        new TreeMap<>(endpoints.kafka()).forEach((listener, address) -> run.putKafka(listener, encode(address)));
        if (endpoints.rack() != null) {
            run.setRack(endpoints.rack());
        }
        return run.build();
    }

    public static QuorumDescription encode(QuorumStatus status) {
        return QuorumDescription.newBuilder()
                .setLeaderId(status.leaderId())
                .setTerm(status.term())
                .setCommittedEnd(status.committedEnd())
                .addAllVoters(status.voters().stream().map(Protos::encode).toList())
                .addAllObservers(status.observers().stream().map(Protos::encode).toList())
                .build();
    }

    static BrokerStanding encode(Standing standing) {
        return switch (standing) {
            case FENCED -> BrokerStanding.BROKER_STANDING_FENCED;
            case ACTIVE -> BrokerStanding.BROKER_STANDING_ACTIVE;
            case STOPPING -> BrokerStanding.BROKER_STANDING_STOPPING;
        };
    }

    /** All but the replicas. */
    static PartitionData.Builder encode(PartitionState partition) {
        PartitionData.Builder data = PartitionData.newBuilder()
                .addAllIsr(partition.isr())
                .addAllEligible(partition.eligible())
                .addAllDoubtful(partition.doubtful())
                .setLeader(partition.leader())
                .setLeaderEpoch(partition.leaderEpoch())
                .setPartitionEpoch(partition.partitionEpoch())
                .setLatelyUnsynced(partition.latelyUnsynced())
                .setUncleanEpoch(partition.uncleanEpoch());
        return partition.isHandingOver() ? data.setSuccessor(partition.successor()) : data;
    }

    public static DiskState encode(DiskHealth disk) {
        return switch (disk) {
            case HEALTHY -> DiskState.DISK_STATE_HEALTHY;
            case FULL -> DiskState.DISK_STATE_FULL;
            case STALLED -> DiskState.DISK_STATE_STALLED;
            case OFFLINE -> DiskState.DISK_STATE_OFFLINE;
        };
    }

    public static SettingEdits encode(SettingChanges changes) {
        return SettingEdits.newBuilder()
                .addAllEdits(changes.edits().stream().map(Protos::encode).toList())
                .setUnsetOthers(changes.unsetOthers())
                .build();
    }

    private static SettingEdit encode(SettingChanges.Edit edit) {
        SettingEdit.Builder named = SettingEdit.newBuilder().setName(edit.name());
        return switch (edit.operation()) {
            case SET -> named.setSet(edit.value()).build();
            case UNSET -> named.setUnset(true).build();
            case APPEND -> named.setAppend(edit.value()).build();
            case SUBTRACT -> named.setSubtract(edit.value()).build();
        };
    }

    private static HostPort encode(Address address) {
        return HostPort.newBuilder()
                .setHost(address.host())
                .setPort(address.port())
                .build();
    }

    private static QuorumDescription.Member encode(QuorumStatus.Member member) {
        return QuorumDescription.Member.newBuilder()
                .setNodeId(member.nodeId())
                .setStorageId(encode(member.storageId()))
                .setEnd(member.end())
                .setLastContactMs(member.lastContactMs())
                .setLastCaughtUpMs(member.lastCaughtUpMs())
                .build();
    }

    public static UUID decode(Uuid id) {
        return new UUID(id.getHigh(), id.getLow());
    }

    public static QuorumStatus decode(QuorumDescription quorum) {
        return new QuorumStatus(
                quorum.getLeaderId(),
                quorum.getTerm(),
                quorum.getCommittedEnd(),
                quorum.getVotersList().stream().map(Protos::decode).toList(),
                quorum.getObserversList().stream().map(Protos::decode).toList());
    }

    static Registration decode(BrokerRegistered broker) {
        BrokerRun run = broker.getRun();
        Map<String, Address> kafka = new TreeMap<>();
        run.getKafkaMap().forEach((listener, address) -> kafka.put(listener, decode(address)));
        Endpoints endpoints = new Endpoints(
                decode(run.getPeer()),
                decode(run.getGrpc()),
                Collections.unmodifiableMap(kafka),
                run.hasRack() ? run.getRack() : null);
        return new Registration(
                broker.getNodeId(),
                broker.getBrokerEpoch(),
                decode(run.getStorageId()),
                endpoints,
                decode(broker.getStanding()));
    }

    static Standing decode(BrokerStanding standing) {
        return switch (standing) {
            case BROKER_STANDING_FENCED -> Standing.FENCED;
            case BROKER_STANDING_ACTIVE -> Standing.ACTIVE;
            case BROKER_STANDING_STOPPING -> Standing.STOPPING;
            case BROKER_STANDING_UNSPECIFIED, UNRECOGNIZED ->
                throw new BrokenInvariant("A metadata record gives a broker the standing " + standing);
        };
    }

    static PartitionState decode(PartitionData data, List<Integer> replicas) {
        List<Integer> all = List.copyOf(replicas);
        return new PartitionState(
                all,
                all.equals(data.getIsrList()) ? all : List.copyOf(data.getIsrList()),
                List.copyOf(data.getEligibleList()),
                List.copyOf(data.getDoubtfulList()),
                data.getLeader(),
                data.getLeaderEpoch(),
                data.getPartitionEpoch(),
                data.hasSuccessor() ? data.getSuccessor() : PartitionState.NO_LEADER,
                data.getLatelyUnsynced(),
                data.getUncleanEpoch());
    }

    /** A state that this build does not know is no healthy one. */
    public static DiskHealth decode(DiskState disk) {
        return switch (disk) {
            case DISK_STATE_HEALTHY, DISK_STATE_UNSPECIFIED -> DiskHealth.HEALTHY;
            case DISK_STATE_FULL -> DiskHealth.FULL;
            case DISK_STATE_STALLED, UNRECOGNIZED -> DiskHealth.STALLED;
            case DISK_STATE_OFFLINE -> DiskHealth.OFFLINE;
        };
    }

    public static SettingChanges decode(SettingEdits edits) {
        return new SettingChanges(
                edits.getEditsList().stream().map(Protos::decode).toList(), edits.getUnsetOthers());
    }

    private static SettingChanges.Edit decode(SettingEdit edit) {
        String name = edit.getName();
        return switch (edit.getOperationCase()) {
            case SET, OPERATION_NOT_SET -> new SettingChanges.Edit(name, Operation.SET, edit.getSet());
            case UNSET -> new SettingChanges.Edit(name, Operation.UNSET, "");
            case APPEND -> new SettingChanges.Edit(name, Operation.APPEND, edit.getAppend());
            case SUBTRACT -> new SettingChanges.Edit(name, Operation.SUBTRACT, edit.getSubtract());
        };
    }

    private static Address decode(HostPort address) {
        return new Address(address.getHost(), address.getPort());
    }

    private static QuorumStatus.Member decode(QuorumDescription.Member member) {
        return new QuorumStatus.Member(
                member.getNodeId(),
                decode(member.getStorageId()),
                member.getEnd(),
                member.getLastContactMs(),
                member.getLastCaughtUpMs());
    }
}
