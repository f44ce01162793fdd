package dev.millrace.grpc;

import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The coordinator of a group of one, whose assignment and failures a test gives. */
final class ScriptedCoordinator implements Groups {
    private static final long ANSWER_MS = 5;

    final Map<PartitionId, Offset> offsets = new HashMap<>();

    /** What has taken effect, in order: "commit 3", "release" or "leave". */
    final List<String> events = new ArrayList<>();

    Set<PartitionId> assignment = Set.of(ScriptedPartition.ID);

    /** If set, every commit fails with it. */
    Failure commitTrouble;

    private final Loop loop;
    private boolean owns;

    ScriptedCoordinator(Loop loop) {
        this.loop = loop;
    }

    @Override
    public void heartbeat(Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        if (heartbeat.member().epoch() < Heartbeat.JOIN) {
            events.add("leave");
        } else if (owns && heartbeat.owned().isEmpty()) {
            events.add("release");
        }
        owns = heartbeat.owned() != null && !heartbeat.owned().isEmpty();
        loop.schedule(ANSWER_MS, () -> callback.accept(Result.ok(new Membership("m", 1, 1000, assignment))));
    }

    @Override
    public void commit(
            String group,
            MemberRef member,
            Map<PartitionId, Offset> given,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        loop.schedule(ANSWER_MS, () -> {
            if (commitTrouble == null) {
                offsets.putAll(given);
                events.add("commit " + given.get(ScriptedPartition.ID).offset());
            }
            callback.accept(commitTrouble == null ? Result.ok(Map.of()) : commitTrouble.asResult());
        });
    }

    @Override
    public void fetchOffsets(
            String group,
            MemberRef member,
            List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Offset>>> callback) {
        callback.accept(Result.ok(offsets));
    }

    @Override
    public void deleteOffsets(
            String group, List<PartitionId> partitions, Consumer<Result<Map<PartitionId, Failure>>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void describe(String group, Consumer<Result<GroupDescription>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void delete(String group, Consumer<Result<GroupListing>> callback) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void list(Consumer<Result<List<GroupListing>>> callback) {
        throw new UnsupportedOperationException();
    }
}
