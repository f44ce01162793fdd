package dev.millrace.coordinator.shard;

import com.google.common.collect.Sets;
import com.google.protobuf.ByteString;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing.Kind;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.classic.ClassicGroup;
import dev.millrace.coordinator.consumer.ConsumerGroup;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.group.GroupHost;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.coordinator.offsets.UsedTopics;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.GroupRecords.Emptied;
import dev.millrace.coordinator.stored.GroupRecords.Live;
import dev.millrace.coordinator.stored.LongWrite;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One group on the heap. It stores the members' records, and in the same writes what follows from them. */
final class HostedGroup implements GroupHost {
    private static final Logger LOG = LoggerFactory.getLogger(HostedGroup.class);

    private final String name;
    private final Shard shard;
    private final Parts parts;
    private final UsedTopics topics = new UsedTopics();
    private final Map<ByteString, Integer> bytesByStateKey = new LinkedHashMap<>();

    /** Deletions of a former kind's state, which must be stored together with the new kind's. */
    private final List<Entry> obsolete = new ArrayList<>();

    private Kind kind = Kind.CLASSIC;
    private @Nullable Group group;
    private boolean loaded;
    private @Nullable Live live;
    private boolean subscriptionsChanged;
    private @Nullable Failure closed;

    /** Set until the subscriptions that were loaded are known in full: patterns may take a while to match. */
    private boolean resuming;

    HostedGroup(String name, Shard shard, Parts parts) {
        this.name = name;
        this.shard = shard;
        this.parts = parts;
    }

    /** Takes what the store has of the members: nothing, for a group that never had any. */
    void load(List<Entry> state) {
        loaded = true;
        if (!state.isEmpty()) {
            state.forEach(this::account);
            kind = GroupRecords.kindOfState(state.get(0));
            List<Entry> own = state.stream().map(GroupRecords::unwrapState).toList();
            group = kind == Kind.CLASSIC ? ClassicGroup.load(this, own) : ConsumerGroup.load(this, own);
        }
    }

    /** Takes over a group that has members. */
    void resume(Live stored, List<Entry> state, List<Baseline> baselines) {
        setLive(stored);
        baselines.forEach(topics::remember);
        load(state);
        resuming = true;
        writeIfAny(consequences());
    }

    /** Gives the name to a group of another kind, which has recorded nothing yet. */
    <G extends Group> G replace(Kind newKind, G next) {
        Group former = group;
        List<Entry> deletions = deletionsOfState();
        deletions.forEach(this::account);
        obsolete.addAll(deletions);
        kind = newKind;
        group = next;
        if (former != null) {
            former.close(ErrorCode.REBALANCE_IN_PROGRESS.because("the group has changed its protocol; join again"));
        }
        return next;
    }

    /** What one write would take that put these entries, of another kind of group, in place of the present ones. */
    long bytesToReplaceWith(Kind newKind, List<Entry> own) {
        return LongWrite.bytesOf(deletionsOfState())
                + LongWrite.bytesOf(own.stream()
                        .map(entry -> GroupRecords.wrapState(name, newKind, entry))
                        .toList());
    }

    boolean isLoaded() {
        return loaded;
    }

    @Nullable
    Group group() {
        return group;
    }

    /** The group, if it has members. */
    @Nullable
    Group liveGroup() {
        return group == null || group.isEmpty() ? null : group;
    }

    /** Whether the store has all that there is to know. */
    boolean isAtRest() {
        return live == null && liveGroup() == null;
    }

    /** A topic that the group has left counts until that is recorded, since its offsets are kept from then. */
    Group.Subscriptions subscriptions() {
        Group members = liveGroup();
        Group.Subscriptions now = members == null ? Group.Subscriptions.NONE : members.subscriptions();
        return new Group.Subscriptions(Sets.union(now.topics(), topics.subscribed()), now.opaque());
    }

    UsedTopics topics() {
        return topics;
    }

    void topicsChanged(TopicChange change) {
        if (group != null) {
            subscriptionsChanged |= change.created().stream()
                    .anyMatch(topic -> topics.subscribed().contains(topic.name()));
            group.topicsChanged(change);
            settle();
        }
    }

    /** Stores what follows from a first member or a change of subscriptions, if the group has yet to record it. */
    void settle() {
        boolean hasFirstMember = live == null && liveGroup() != null;
        if ((subscriptionsChanged || hasFirstMember) && closed == null) {
            writeIfAny(consequences());
        }
    }

    void close(Failure why) {
        closed = why;
        setLive(null);
        bytesByStateKey.values().forEach(bytes -> parts.census().addBytes(-bytes));
        bytesByStateKey.clear();
        if (group != null) {
            group.close(why);
        }
    }

    @Override
    public String groupName() {
        return name;
    }

    @Override
    public Loop loop() {
        return parts.loop();
    }

    @Override
    public MetadataImage image() {
        return parts.metadata().image();
    }

    @Override
    public GroupSettings settings() {
        return parts.settings();
    }

    @Override
    public void record(List<Entry> changes, Consumer<Optional<Failure>> callback) {
        List<Entry> entries = new ArrayList<>(obsolete);
        obsolete.clear();
        if (closed == null) {
            for (Entry change : changes) {
                Entry entry = GroupRecords.wrapState(name, kind, change);
                account(entry);
                entries.add(entry);
            }
            if (subscriptionsChanged && group != null) {
                entries.addAll(consequences());
            }
        }
        write(entries, callback);
    }

    @Override
    public void subscriptionsChanged() {
        if (!subscriptionsChanged) {
            subscriptionsChanged = true;
            loop().execute(this::settle);
        }
    }

    @Override
    public void rebalanced() {
        parts.census().rebalances.increment();
    }

    /** The records that bring the store up to date with whether the group has members, and with what they read. */
    private List<Entry> consequences() {
        subscriptionsChanged = false;
        List<Entry> entries = new ArrayList<>();
        long timeMs = parts.clock().latestMs();
        Group members = liveGroup();
        if (members != null && live == null) {
            var started = new Live(name, image().end());
            setLive(started);
            entries.addAll(List.of(GroupRecords.known(name), started.toEntry(), new Entry(Emptied.key(name), null)));
        } else if (members == null && live != null) {
            setLive(null);
            entries.addAll(
                    List.of(new Entry(Live.key(name), null), emptiedAt(timeMs).toEntry()));
            shard.rest(this);
        }
        Group.Subscriptions reading = members == null ? Group.Subscriptions.NONE : members.subscriptions();
        for (Baseline baseline : topics.subscribeTo(reading.topics(), image(), this::wasCreatedUnderGroup, timeMs)) {
            entries.add(baseline.toEntry(name));
        }
        resuming &= kind == Kind.CONSUMER && reading.opaque();
        return entries;
    }

    private Emptied emptiedAt(long timeMs) {
        if (group == null) {
            return new Emptied(name, kind, 0, timeMs, "");
        }
        GroupDescription last = group.describe();
        return new Emptied(name, kind, last.epoch(), timeMs, last.listing().protocolType());
    }

    /** Of a topic with no baseline. A subscription is stored with its baselines, so a loaded one has only new ones. */
    private boolean wasCreatedUnderGroup(Topic topic) {
        return resuming || (live != null && parts.newTopics().wasCreatedLately(topic, live.sinceMetadataEnd()));
    }

    private void writeIfAny(List<Entry> entries) {
        if (!entries.isEmpty()) {
            write(entries, outcome -> {});
        }
    }

    private void write(List<Entry> entries, Consumer<Optional<Failure>> callback) {
        long bytes = LongWrite.bytesOf(entries);
        if (closed == null && bytes > Table.WRITE_BYTES_MAX) {
            Failure why = ErrorCode.GROUP_FULL.because("a change to group " + Text.quote(name) + " takes " + bytes
                    + " bytes, and the limit is " + Table.WRITE_BYTES_MAX + "; split the group");
            LOG.warn("Going back to the stored state: {}", why.message());
            closed = why;
            shard.reload(this, why);
        }
        Failure failure = closed;
        if (failure == null) {
            shard.write(name, entries, callback);
        } else {
            loop().execute(() -> callback.accept(Optional.of(failure)));
        }
    }

    private List<Entry> deletionsOfState() {
        return bytesByStateKey.keySet().stream()
                .map(key -> new Entry(key, null))
                .toList();
    }

    private void setLive(@Nullable Live next) {
        parts.census().addLiveGroups((next == null ? 0 : 1) - (live == null ? 0 : 1));
        live = next;
    }

    private void account(Entry state) {
        int bytes = state.value() == null ? 0 : LongWrite.bytesOf(state);
        Integer before = bytes == 0 ? bytesByStateKey.remove(state.key()) : bytesByStateKey.put(state.key(), bytes);
        parts.census().addBytes(bytes - (before == null ? 0 : before));
    }
}
