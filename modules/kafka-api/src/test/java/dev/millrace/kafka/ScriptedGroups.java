package dev.millrace.kafka;

import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A coordinator that holds every call until a test fails it. */
final class ScriptedGroups implements Groups, ClassicGroups {
    private final Queue<Consumer<Failure>> calls = new ArrayDeque<>();

    /** If set, a fetch is answered at once: with this for every partition that it names. */
    Offset offset;

    void failOldest(ErrorCode code) {
        calls.remove().accept(code.because("as scripted"));
    }

    @Override
    public void join(Join join, Consumer<Result<JoinOutcome>> callback) {
        hold(callback);
    }

    @Override
    public void sync(Sync sync, Consumer<Result<Synced>> callback) {
        hold(callback);
    }

    @Override
    public void heartbeat(String group, MemberRef member, Consumer<Optional<Failure>> callback) {
        calls.add(failure -> callback.accept(Optional.of(failure)));
    }

    @Override
    public void heartbeat(Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        hold(callback);
    }

    @Override
    public void leave(String group, List<MemberRef> members, Consumer<Result<List<Optional<Failure>>>> callback) {
        hold(callback);
    }

    @Override
    public void commit(
            String group,
            MemberRef member,
            Map<PartitionId, Offset> offsets,
            Consumer<Result<Map<PartitionId, Failure>>> callback) {
        hold(callback);
    }

    @Override
    public void fetchOffsets(
            String group,
            MemberRef member,
            List<PartitionId> partitions,
            Consumer<Result<Map<PartitionId, Offset>>> callback) {
        if (offset == null) {
            hold(callback);
        } else {
            callback.accept(Result.ok(partitions.stream().collect(Collectors.toMap(id -> id, id -> offset))));
        }
    }

    @Override
    public void deleteOffsets(
            String group, List<PartitionId> partitions, Consumer<Result<Map<PartitionId, Failure>>> callback) {
        hold(callback);
    }

    @Override
    public void describe(String group, Consumer<Result<GroupDescription>> callback) {
        hold(callback);
    }

    @Override
    public void delete(String group, Consumer<Result<GroupListing>> callback) {
        hold(callback);
    }

    @Override
    public void list(Consumer<Result<List<GroupListing>>> callback) {
        hold(callback);
    }

    private <T> void hold(Consumer<Result<T>> callback) {
        calls.add(failure -> callback.accept(failure.asResult()));
    }
}
