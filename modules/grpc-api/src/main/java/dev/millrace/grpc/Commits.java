package dev.millrace.grpc;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A member's commits. One call is out at a time, so it can be repeated whatever became of it; the commits that queue
 * meanwhile go as one. They outlast the stream.
 */
final class Commits {
    /** How long a commit is repeated while it fails for a reason that may pass. */
    static final long PATIENCE_MS = 30_000;

    private record Commit(Map<PartitionId, Offset> offsets, Consumer<Map<PartitionId, Failure>> callback) {
        void answer(Function<PartitionId, @Nullable Failure> outcomes) {
            Map<PartitionId, Failure> failures = new LinkedHashMap<>();
            for (PartitionId partition : offsets.keySet()) {
                Failure failure = outcomes.apply(partition);
                if (failure != null) {
                    failures.put(partition, failure);
                }
            }
            callback.accept(failures);
        }
    }

    private final Service service;
    private final String group;
    private final Supplier<MemberRef> member;
    private final Consumer<Failure> onAutomaticFailed;
    private final Queue<Commit> waiting = new ArrayDeque<>();
    private boolean busy;

    Commits(Service service, String group, Supplier<MemberRef> member, Consumer<Failure> onAutomaticFailed) {
        this.service = service;
        this.group = group;
        this.member = member;
        this.onAutomaticFailed = onAutomaticFailed;
    }

    /** The callback gets the partitions that failed, after those of all earlier commits have run. */
    void add(Map<PartitionId, Offset> offsets, Consumer<Map<PartitionId, Failure>> callback) {
        waiting.add(new Commit(offsets, callback));
        if (!busy) {
            busy = true;
            service.loop().execute(this::sendNext);
        }
    }

    /** A commit whose outcome the client is not told. The task runs only if it is made, or its topic is gone. */
    void addAutomatic(Map<PartitionId, Offset> offsets, Runnable onCommitted) {
        add(
                offsets,
                failures -> failures.values().stream()
                        .filter(failure -> failure.code() != ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
                        .findFirst()
                        .ifPresentOrElse(onAutomaticFailed, onCommitted));
    }

    /** Runs the task once all commits so far have ended. */
    void afterAll(Runnable task) {
        add(Map.of(), none -> task.run());
    }

    private void sendNext() {
        var round = new Round();
        while (!waiting.isEmpty() && round.canTake(waiting.element())) {
            round.take(waiting.remove());
        }
        round.send();
    }

    /** Commits that share a call. */
    private final class Round {
        private final List<Commit> commits = new ArrayList<>();
        private final Map<PartitionId, Offset> offsets = new LinkedHashMap<>();
        private final long deadlineMs = service.loop().nowMs() + PATIENCE_MS;
        private boolean mayBeMade;

        /** An offset may stand in for an earlier one only if what refuses either would refuse both. */
        boolean canTake(Commit commit) {
            return commit.offsets.entrySet().stream()
                    .allMatch(next -> offsets.getOrDefault(next.getKey(), next.getValue())
                            .metadata()
                            .equals(next.getValue().metadata()));
        }

        void take(Commit commit) {
            commits.add(commit);
            offsets.putAll(commit.offsets);
        }

        void send() {
            if (offsets.isEmpty()) {
                end(partition -> null);
            } else {
                service.routedGroups().commit(group, member.get(), offsets, this::answered);
            }
        }

        private void answered(Result<Map<PartitionId, Failure>> answer) {
            if (answer.isOk()) {
                end(answer.value()::get);
                return;
            }
            Failure failure = answer.failure();
            mayBeMade |= failure.code() == ErrorCode.TIMED_OUT;
            if (failure.code().isRetriable() && service.loop().nowMs() < deadlineMs) {
                service.loop().schedule(Heartbeats.RETRY_MS, this::send);
                return;
            }
            if (failure.code().isRetriable()) {
                commits.addAll(waiting); // Or each would wait as long again.
                waiting.clear();
            }
            Failure verdict = mayBeMade
                    ? ErrorCode.TIMED_OUT.because("the commit may or may not have been made: " + failure.message())
                    : failure;
            end(partition -> verdict);
        }

        private void end(Function<PartitionId, @Nullable Failure> outcomes) {
            commits.forEach(commit -> commit.answer(outcomes));
            busy = !waiting.isEmpty();
            if (busy) {
                service.loop().execute(Commits.this::sendNext);
            }
        }
    }
}
