package dev.millrace.coordinator.shard;

import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.GroupListing.Kind;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.classic.ClassicGroup;
import dev.millrace.coordinator.consumer.ConsumerGroup;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.table.Table;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Text;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings members' calls to their group, and decides which kind of group that is. */
final class MemberCalls {
    private static final Logger LOG = LoggerFactory.getLogger(MemberCalls.class);

    /** What an id that has been handed out takes on the heap, with its timers. */
    private static final int PENDING_ID_BYTES = 1_024;

    private final Loop loop;
    private final Census census;

    MemberCalls(Loop loop, Census census) {
        this.loop = loop;
        this.census = census;
    }

    /** A group with members keeps its kind; an empty one becomes classic. */
    void join(Shard shard, ClassicGroups.Join join, Consumer<Result<ClassicGroups.JoinOutcome>> callback) {
        long bytes = CallLimits.bytesOf(join);
        admit(shard, join.group(), join.memberId().isEmpty(), bytes, callback, (hosted, counted) -> {
            Group group = hosted.group() instanceof ClassicGroup classic ? classic : hosted.liveGroup();
            if (group == null) {
                group = hosted.replace(Kind.CLASSIC, new ClassicGroup(hosted));
            }
            group.join(join, outcome -> {
                if (outcome.isOk() && outcome.value() instanceof ClassicGroups.JoinOutcome.IdRequired) {
                    census.addBytes(PENDING_ID_BYTES);
                    loop.schedule(join.sessionTimeoutMs(), () -> census.addBytes(-PENDING_ID_BYTES));
                }
                counted.accept(outcome);
            });
        });
    }

    void heartbeat(Shard shard, Heartbeat heartbeat, Consumer<Result<Membership>> callback) {
        long bytes = CallLimits.bytesOf(heartbeat);
        if (heartbeat.member().epoch() == Heartbeat.JOIN) {
            admit(shard, heartbeat.group(), true, bytes, callback, (hosted, counted) -> {
                Result<ConsumerGroup> group = asConsumerGroup(hosted);
                if (group.isOk()) {
                    group.value().heartbeat(heartbeat, counted);
                } else {
                    counted.accept(group.failure().asResult());
                }
            });
        } else if (shard.group(heartbeat.group()) instanceof ConsumerGroup group) {
            Optional<Failure> full =
                    heartbeat.topics() == null ? Optional.empty() : census.whyFull(false, false, bytes);
            full.ifPresentOrElse(Callbacks.failing(callback), () -> group.heartbeat(heartbeat, callback));
        } else {
            callback.accept(unknownMember(heartbeat.group(), heartbeat.member()).asResult());
        }
    }

    void sync(Shard shard, ClassicGroups.Sync sync, Consumer<Result<ClassicGroups.Synced>> callback) {
        Group group = shard.group(sync.group());
        if (group == null) {
            callback.accept(unknownMember(sync.group(), sync.member()).asResult());
        } else {
            census.whyFull(false, false, CallLimits.bytesOf(sync))
                    .ifPresentOrElse(Callbacks.failing(callback), () -> group.sync(sync, callback));
        }
    }

    void heartbeat(Shard shard, String name, MemberRef member, Consumer<Optional<Failure>> callback) {
        Group group = shard.group(name);
        if (group == null) {
            callback.accept(Optional.of(unknownMember(name, member)));
        } else {
            group.heartbeat(member, callback);
        }
    }

    void leave(Shard shard, String name, List<MemberRef> members, Consumer<Result<List<Optional<Failure>>>> callback) {
        Group group = shard.group(name);
        if (group == null) {
            callback.accept(Result.ok(members.stream()
                    .map(member -> Optional.of(unknownMember(name, member)))
                    .toList()));
        } else {
            group.leave(members, callback);
        }
    }

    static Failure unknownMember(String group, MemberRef member) {
        return ErrorCode.UNKNOWN_MEMBER.because(
                "group " + Text.quote(group) + " has no member " + Text.quote(member.memberId()) + "; join again");
    }

    /** A joiner's bytes count while it waits, since its group may not have recorded them yet. */
    private <T> void admit(
            Shard shard,
            String name,
            boolean isNewMember,
            long bytes,
            Consumer<Result<T>> callback,
            BiConsumer<HostedGroup, Consumer<Result<T>>> join) {
        Optional<Failure> full = census.whyFull(shard.liveGroup(name) == null, isNewMember, bytes);
        if (full.isPresent()) {
            callback.accept(full.get().asResult());
            return;
        }
        census.addBytes(bytes);
        Consumer<Result<T>> counted = outcome -> {
            census.addBytes(-bytes);
            callback.accept(outcome);
        };
        shard.load(name, Callbacks.split(Callbacks.failing(counted), hosted -> {
            join.accept(hosted, counted);
            hosted.settle();
        }));
    }

    private static Result<ConsumerGroup> asConsumerGroup(HostedGroup hosted) {
        if (hosted.group() instanceof ConsumerGroup group) {
            return Result.ok(group);
        }
        if (!(hosted.liveGroup() instanceof ClassicGroup classic)) {
            return Result.ok(hosted.replace(Kind.CONSUMER, new ConsumerGroup(hosted)));
        }
        Result<ConsumerGroup> converted =
                ConsumerGroup.convert(hosted, classic.snapshot()).flatMap(group -> ifStorable(hosted, group));
        if (converted.isOk()) {
            LOG.info(
                    "Group {} moves to the consumer protocol, which a new member speaks",
                    Text.quote(hosted.groupName()));
            hosted.replace(Kind.CONSUMER, converted.value()).adopt();
        }
        return converted;
    }

    /** A conversion is stored in one write. */
    private static Result<ConsumerGroup> ifStorable(HostedGroup hosted, ConsumerGroup converted) {
        long bytes = hosted.bytesToReplaceWith(Kind.CONSUMER, converted.unrecorded());
        return bytes <= Table.WRITE_BYTES_MAX
                ? Result.ok(converted)
                : ErrorCode.GROUP_FULL
                        .because("moving the classic group over takes " + bytes + " bytes, and the limit is "
                                + Table.WRITE_BYTES_MAX + "; stop its members, and start them with the new protocol")
                        .asResult();
    }
}
