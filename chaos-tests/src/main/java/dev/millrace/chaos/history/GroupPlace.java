package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.GroupHistory.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One group in one partition: who takes it for their own, what was committed, and how far it has been read. */
final class GroupPlace {
    /** The latest commit that is known to have taken effect, how that is known, and what it means to find it gone. */
    private record Floor(Commit commit, Event proof, Kind ifGone) {}

    /** What is wrong, unless a member that it rests on had been dropped. */
    record Finding(Kind kind, List<Event> evidence) {}

    /** The members that take themselves for its owner. */
    final List<Member> owners = new ArrayList<>();

    private final GroupHistory group;
    private final Partition partition;
    private final Map<Long, List<Commit>> commitsByOffset = new HashMap<>();
    private boolean startsAnywhere;
    private boolean added;
    private @Nullable Floor floor;
    private long readEnd;

    GroupPlace(GroupHistory group, Partition partition, boolean startsAnywhere) {
        this.group = group;
        this.partition = partition;
        this.startsAnywhere = startsAnywhere;
    }

    void markAdded() {
        added = true;
        startsAnywhere = false;
    }

    boolean wasAdded() {
        return added;
    }

    long readEnd() {
        return readEnd;
    }

    void readUpTo(long end) {
        readEnd = Math.max(readEnd, end);
    }

    /** @param owner null for an outsider */
    Commit commit(String who, @Nullable Member owner, long offset) {
        var commit = new Commit(this, owner, group.event(who, "sent a commit of offset " + offset));
        if (owner == null) {
            readUpTo(offset);
        } else if (offset > readEnd) {
            report(skipped(commit.sent));
        }
        commitsByOffset.computeIfAbsent(offset, unused -> new ArrayList<>()).add(commit);
        return commit;
    }

    Event acknowledged(Commit commit) {
        Event acknowledgement = group.event("the coordinator", "acknowledged that");
        group.countAcknowledged();
        raiseFloor(new Floor(commit, acknowledgement, Kind.COMMIT_LOST));
        return acknowledgement;
    }

    Consumer<OptionalLong> lookUp(String who) {
        Floor floorWhenAsked = floor;
        return offset -> {
            Event told = group.event(
                    who, "was told of " + (offset.isEmpty() ? "no offset" : "offset " + offset.getAsLong()));
            check(offset, floorWhenAsked, told).ifPresent(this::report);
            learn(offset, floorWhenAsked, told);
        };
    }

    /** The answer behind a start may be of any age, since its member may have been frozen and dropped meanwhile. */
    Optional<Finding> checkStart(long offset, Event start) {
        if (startsAnywhere) {
            readUpTo(offset);
        }
        if (offset > readEnd) {
            return Optional.of(skipped(start));
        }
        Optional<Finding> finding = check(OptionalLong.of(offset), floor, start);
        learn(OptionalLong.of(offset), null, start);
        return finding;
    }

    void report(Finding finding) {
        group.report(finding.kind(), partition, finding.evidence());
    }

    private Optional<Finding> check(OptionalLong offset, @Nullable Floor least, Event told) {
        if (needsNoCommit(offset, least) || earliestSource(offset, least).isPresent()) {
            return Optional.empty();
        }
        boolean foreign = offset.orElse(0) != 0 && commitsOf(offset).allMatch(Commit::wasRefused);
        return Optional.of(
                least == null || (foreign && !startsAnywhere)
                        ? new Finding(Kind.FOREIGN_COMMIT, List.of(told))
                        : new Finding(least.ifGone(), List.of(least.commit().sent, least.proof(), told)));
    }

    /** Raises the floor to the oldest commit that explains an answer, unless the answer needs none. */
    private void learn(OptionalLong offset, @Nullable Floor least, Event told) {
        if (!needsNoCommit(offset, least)) {
            earliestSource(offset, least)
                    .ifPresent(source -> raiseFloor(new Floor(source, told, Kind.COMMIT_WENT_BACK)));
        }
    }

    private boolean needsNoCommit(OptionalLong offset, @Nullable Floor least) {
        return least == null && (offset.orElse(0) == 0 || startsAnywhere);
    }

    private Optional<Commit> earliestSource(OptionalLong offset, @Nullable Floor least) {
        return commitsOf(offset)
                .filter(commit -> !commit.wasRefused() && (least == null || commit.mayFollow(least.commit())))
                .findFirst();
    }

    private Stream<Commit> commitsOf(OptionalLong offset) {
        return commitsByOffset.getOrDefault(offset.orElse(-1), List.of()).stream();
    }

    private void raiseFloor(Floor next) {
        if (floor == null || next.commit().sent.order() > floor.commit().sent.order()) {
            floor = next;
        }
    }

    private Finding skipped(Event step) {
        return new Finding(Kind.SKIPPED, List.of(group.event("the members", "had read to offset " + readEnd), step));
    }
}
