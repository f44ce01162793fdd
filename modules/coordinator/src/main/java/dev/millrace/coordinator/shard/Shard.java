package dev.millrace.coordinator.shard;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.GroupRecords.Live;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The groups of one partition of the offsets topic, for as long as its table lasts. Those with members are on the heap,
 * and so are the few without that were last used.
 */
final class Shard {
    private static final Logger LOG = LoggerFactory.getLogger(Shard.class);

    private static final int RESTING_GROUPS_MAX = 1_024;
    private static final long RELOAD_DELAY_MS = 1_000;

    private final PartitionId partition;
    private final Table table;
    private final Parts parts;
    private final Expiry expiry;
    private final Holds<String> holds = new Holds<>();
    private final Map<String, HostedGroup> groups = new LinkedHashMap<>();

    /** Least lately used first. One that has got members since is passed over when its turn comes. */
    private final Set<String> resting = new LinkedHashSet<>();

    private boolean ready;
    private @Nullable Failure ended;

    Shard(PartitionId partition, Table table, Parts parts) {
        this.partition = partition;
        this.table = table;
        this.parts = parts;
        this.expiry = new Expiry(this, parts);
    }

    /** Loads the groups that have members. A read that fails has ended the table, and then this does nothing more. */
    void open(Runnable onReady) {
        long startMs = parts.loop().nowMs();
        Pages.Reader resumeAll = (page, next) ->
                Callbacks.forEach(page, this::resume, outcome -> outcome.ifPresentOrElse(failure -> {}, next));
        Pages.read(table, GroupRecords.LIVE, resumeAll, failure -> {}, () -> {
            if (!groups.isEmpty()) {
                LOG.info(
                        "Took over {} groups with members, in partition {} of the offsets topic, in {} ms",
                        groups.size(),
                        partition.index(),
                        parts.loop().nowMs() - startMs);
            }
            ready = true;
            expiry.start();
            onReady.run();
        });
    }

    void end(Failure why) {
        ended = why;
        expiry.stop();
        List<HostedGroup> closing = List.copyOf(groups.values());
        groups.clear();
        closing.forEach(group -> group.close(why));
    }

    boolean isReady() {
        return ready;
    }

    boolean hasEnded() {
        return ended != null;
    }

    /** For reads, and for the sweep. Other writes go through this class, so that the sweep hears of them. */
    Table table() {
        return table;
    }

    void write(String group, List<Entry> entries, Consumer<Optional<Failure>> callback) {
        expiry.written(group, entries);
        table.write(entries, callback);
    }

    void write(String group, List<Entry> entries, Consumer<Failure> onFailure, Runnable onCommitted) {
        write(group, entries, outcome -> outcome.ifPresentOrElse(onFailure, onCommitted));
    }

    /** Runs the call after the group's earlier ones. */
    void run(String group, Consumer<Failure> onFailure, Runnable call) {
        holds.run(group, () -> {
            if (ended == null) {
                call.run();
            } else {
                onFailure.accept(ErrorCode.NOT_COORDINATOR.because(ended.message()));
            }
        });
    }

    /** For a call that reads before it decides: the group's later calls wait until what this returns has run. */
    <T> Consumer<T> holdUntil(String group, Consumer<T> callback) {
        return holds.holdUntil(group, callback);
    }

    boolean isHeld(String group) {
        return holds.isHeld(group);
    }

    /** Null for most groups that have no members. */
    @Nullable
    Group group(String name) {
        HostedGroup hosted = groups.get(name);
        return hosted == null ? null : hosted.group();
    }

    /** The group, if it has members. */
    @Nullable
    Group liveGroup(String name) {
        HostedGroup hosted = groups.get(name);
        return hosted == null ? null : hosted.liveGroup();
    }

    Group.Subscriptions subscriptions(String name) {
        HostedGroup hosted = groups.get(name);
        return hosted == null ? Group.Subscriptions.NONE : hosted.subscriptions();
    }

    Stream<Group> liveGroups() {
        return groups.values().stream().map(HostedGroup::liveGroup).filter(Objects::nonNull);
    }

    /** Needs no read, and so may lack the state that former members left. */
    HostedGroup hosted(String name) {
        HostedGroup hosted = groups.computeIfAbsent(name, key -> new HostedGroup(name, this, parts));
        if (hosted.isAtRest()) {
            rest(hosted);
        }
        return hosted;
    }

    void load(String name, Consumer<Result<HostedGroup>> callback) {
        HostedGroup present = groups.get(name);
        if (present != null && present.isLoaded()) {
            callback.accept(Result.ok(hosted(name)));
            return;
        }
        Consumer<Result<HostedGroup>> done = holdUntil(name, callback);
        readState(name, Callbacks.failing(done), state -> {
            HostedGroup hosted = hosted(name);
            hosted.load(state);
            done.accept(Result.ok(hosted));
        });
    }

    /** Drops a group whose change cannot be stored, and takes it from the store again. */
    void reload(HostedGroup hosted, Failure why) {
        String name = hosted.groupName();
        Consumer<Optional<Failure>> done = holdUntil(name, outcome -> {});
        parts.loop().execute(() -> forget(name, why));
        ByteString key = Live.key(name);
        Consumer<Result<Map<ByteString, ByteString>>> onRead = found -> {
            if (found.isOk() && found.value().containsKey(key)) {
                resume(new Entry(key, found.value().get(key)), done);
            } else {
                done.accept(Optional.empty());
            }
        };
        parts.loop().schedule(RELOAD_DELAY_MS, () -> table.get(List.of(key), onRead));
    }

    /** Notes that a group without members has been used, and makes room for it. */
    void rest(HostedGroup hosted) {
        resting.remove(hosted.groupName());
        resting.add(hosted.groupName());
        if (resting.size() > RESTING_GROUPS_MAX) {
            String oldest = resting.iterator().next();
            resting.remove(oldest);
            HostedGroup unused = groups.get(oldest);
            if (unused != null && unused.isAtRest()) {
                forget(oldest, ErrorCode.UNKNOWN_MEMBER.because("the group has no members; join again"));
            }
        }
    }

    void forget(String name, Failure why) {
        HostedGroup hosted = groups.remove(name);
        if (hosted != null) {
            hosted.close(why);
        }
    }

    /** The group's baselines in the topic are being deleted. */
    void forgetTopic(String name, UUID topicId) {
        HostedGroup hosted = groups.get(name);
        if (hosted != null) {
            hosted.topics().forget(topicId);
        }
    }

    void topicsChanged(TopicChange change) {
        for (HostedGroup hosted : List.copyOf(groups.values())) {
            if (ended == null && !hosted.isAtRest()) {
                hosted.topicsChanged(change);
            }
        }
    }

    private void resume(Entry liveRecord, Consumer<Optional<Failure>> callback) {
        Live live = Live.read(liveRecord);
        String name = live.group();
        Consumer<Failure> onFailure = failure -> callback.accept(Optional.of(failure));
        readState(
                name,
                onFailure,
                state -> Pages.readAll(table, Baseline.prefix(name), Baseline::read, onFailure, baselines -> {
                    var hosted = new HostedGroup(name, this, parts);
                    groups.put(name, hosted);
                    hosted.resume(live, state, baselines);
                    callback.accept(Optional.empty());
                }));
    }

    private void readState(String name, Consumer<Failure> onFailure, Consumer<List<Entry>> onRead) {
        Pages.readAll(table, GroupRecords.statePrefix(name), entry -> entry, onFailure, onRead);
    }
}
