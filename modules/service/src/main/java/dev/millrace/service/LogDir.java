package dev.millrace.service;

import dev.millrace.broker.ReplicaSize;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.ForwardLogDir;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.storage.Volume;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A broker's data folder.
 *
 * @param replicaCount of all that it holds, listed or not
 * @param replicaBytes likewise
 */
public record LogDir(Volume volume, int replicaCount, long replicaBytes, List<ReplicaSize> listed) {
    /** With every replica listed. */
    public static LogDir of(Volume volume, List<ReplicaSize> replicas) {
        long bytes = replicas.stream().mapToLong(ReplicaSize::bytes).sum();
        return new LogDir(volume, replicas.size(), bytes, replicas);
    }

    static LogDir of(ForwardReply.LogDir dir) {
        var volume = new Volume(
                dir.getPath(), DiskHealth.valueOf(dir.getHealth()), dir.getTotalBytes(), dir.getUsableBytes());
        List<ReplicaSize> listed = dir.getListedList().stream()
                .map(each -> new ReplicaSize(
                        PartitionId.of(each.getPartition()), each.getSizeBytes(), each.getStart(), each.getEnd()))
                .toList();
        return new LogDir(volume, dir.getReplicaCount(), dir.getReplicaBytes(), listed);
    }

    /** Asks for the replicas of these topics, or with null for all. */
    static ForwardLogDir question(@Nullable Set<UUID> topics) {
        ForwardLogDir.Builder question = ForwardLogDir.newBuilder().setAllTopics(topics == null);
        if (topics != null) {
            topics.stream().sorted().forEach(topic -> question.addTopics(new PartitionId(topic, 0).toProto()));
        }
        return question.build();
    }

    /** With only those replicas listed that were asked for. */
    LogDir answer(ForwardLogDir question) {
        Set<UUID> topics = question.getTopicsList().stream()
                .map(topic -> PartitionId.of(topic).topicId())
                .collect(Collectors.toSet());
        List<ReplicaSize> wanted = listed.stream()
                .filter(each -> question.getAllTopics()
                        || topics.contains(each.partition().topicId()))
                .toList();
        return new LogDir(volume, replicaCount, replicaBytes, wanted);
    }

    ForwardReply.LogDir toProto() {
        ForwardReply.LogDir.Builder dir = ForwardReply.LogDir.newBuilder()
                .setPath(volume.path())
                .setHealth(volume.health().name())
                .setTotalBytes(volume.totalBytes())
                .setUsableBytes(volume.usableBytes())
                .setReplicaCount(replicaCount)
                .setReplicaBytes(replicaBytes);
        for (ReplicaSize replica : listed) {
            dir.addListedBuilder()
                    .setPartition(replica.partition().toProto())
                    .setSizeBytes(replica.bytes())
                    .setStart(replica.start())
                    .setEnd(replica.end());
        }
        return dir.build();
    }
}
