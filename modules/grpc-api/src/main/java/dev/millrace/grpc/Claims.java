package dev.millrace.grpc;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.PartitionTrouble;
import dev.millrace.runtime.Text;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A member's partitions, from the coordinator's grant until they are let go of, and the news of them that is unsent. */
final class Claims implements Claim.Listener {
    private static final int NEWS_BYTES_MAX = Fields.DEFAULT_RESPONSE_BYTES;

    private static final Logger LOG = LoggerFactory.getLogger(Claims.class);

    private record Trouble(PartitionTrouble news, Runnable onTold) {}

    private final Service service;
    private final Call<?> call;
    private final Terms terms;
    private final Commits commits;
    private final Runnable onReleased;
    private final Claim.Context context;
    private final Map<PartitionId, Claim> claims = new LinkedHashMap<>();

    /** Those that the client takes to be its own. */
    private final Set<Claim> told = new HashSet<>();

    /** Those that an earlier stream was reading, and this one has yet to. */
    private final Set<Claim> inherited = new HashSet<>();

    private final Set<Claim> placing = new HashSet<>();
    private final Map<Claim, Offset> placed = new LinkedHashMap<>();
    private final Set<Claim> revoked = new LinkedHashSet<>();
    private final Map<Claim, Trouble> troubles = new LinkedHashMap<>();
    private long placingEndMs;

    Claims(Service service, Call<?> call, Terms terms, Feed feed, Commits commits, Runnable onReleased) {
        this.service = service;
        this.call = call;
        this.terms = terms;
        this.commits = commits;
        this.onReleased = onReleased;
        context = new Claim.Context(service, call, feed, commits, terms.startAt(), this);
    }

    /** The member owned the partition on its last stream. */
    void inherit(PartitionId partition, String topic) {
        Claim claim = claims.computeIfAbsent(partition, id -> new Claim(context, id, topic));
        told.add(claim);
        if (!terms.join().getAssignmentsOnly()) {
            inherited.add(claim);
        }
    }

    Set<PartitionId> owned() {
        return new LinkedHashSet<>(claims.keySet());
    }

    /** Whether the client has been given the partition, and has not acknowledged its revocation. */
    boolean mayCommit(PartitionId partition) {
        return told.contains(claims.get(partition));
    }

    void assign(Set<PartitionId> assignment) {
        claims.values().stream()
                .filter(claim -> !claim.isDropped() && !assignment.contains(claim.partition))
                .forEach(this::revoke);
        List<Claim> granted = new ArrayList<>();
        for (PartitionId partition : assignment) {
            Claim known = claims.get(partition);
            if (known == null || inherited.contains(known)) {
                granted.add(claims.computeIfAbsent(partition, id -> new Claim(context, id, "")));
            }
        }
        inherited.clear();
        if (!granted.isEmpty()) {
            placing.addAll(granted);
            placingEndMs = service.loop().nowMs() + Subscribe.START_MS;
            service.loop().schedule(Subscribe.START_MS, call::wakeSoon);
            place(granted);
        }
    }

    /** Lets go of the partitions once all that has been acknowledged of them is committed. */
    void release(List<Claim> released) {
        released.forEach(told::remove);
        commits.afterAll(() -> {
            released.forEach(claim -> claims.remove(claim.partition));
            onReleased.run();
        });
    }

    /** Whether partitions that were just granted are worth waiting for, so that the client hears of them together. */
    boolean isPlacing() {
        return !placing.isEmpty() && service.loop().nowMs() < placingEndMs;
    }

    boolean hasChanges() {
        return !revoked.isEmpty() || (!placed.isEmpty() && !isPlacing());
    }

    boolean hasTroubles() {
        return !troubles.isEmpty();
    }

    /** Puts as many changes in the response as fit. It must be sent before any more records are. */
    void tellChanges(ConsumeResponse.Builder response, Window.Receipt receipt) {
        int roomBytes = NEWS_BYTES_MAX;
        while (!revoked.isEmpty() && roomBytes > 0) {
            Claim claim = takeFirst(revoked);
            var partition = GroupFields.partition(claim.topic(), claim.partition);
            roomBytes -= partition.getSerializedSize();
            response.addRevoked(partition);
            receipt.revoked().add(claim);
        }
        while (!placed.isEmpty() && !isPlacing() && roomBytes > 0) {
            Map.Entry<Claim, Offset> next = takeFirst(placed.entrySet());
            Claim claim = next.getKey();
            var start = GroupFields.offset(claim.topic(), claim.partition, next.getValue());
            roomBytes -= start.getSerializedSize();
            response.addAssigned(start);
            told.add(claim);
            if (!terms.join().getAssignmentsOnly()) {
                claim.read(next.getValue());
            }
        }
    }

    /** As {@link #tellChanges}. */
    void tellTroubles(ConsumeResponse.Builder response, Window.Receipt receipt) {
        int roomBytes = NEWS_BYTES_MAX;
        for (int left = troubles.size(); left > 0 && roomBytes > 0; left--) {
            Map.Entry<Claim, Trouble> next = takeFirst(troubles.entrySet());
            PartitionTrouble news = next.getValue().news;
            roomBytes -= news.getSerializedSize();
            response.addTroubles(news);
            if (news.hasMovedTo()) {
                receipt.offsets().put(next.getKey().partition, new Offset(news.getMovedTo(), -1, ""));
            }
            next.getValue().onTold.run();
        }
    }

    /** The partitions stay owned. */
    void stopReading() {
        claims.values().forEach(Claim::drop);
    }

    @Override
    public void placed(Claim claim, Offset start) {
        placing.remove(claim);
        placed.put(claim, start);
        call.wakeSoon();
    }

    @Override
    public void troubled(Claim claim, Error error, OptionalLong movedTo, Runnable onTold) {
        PartitionTrouble.Builder news = PartitionTrouble.newBuilder()
                .setTopic(claim.topic())
                .setPartition(claim.partition.index())
                .setError(error);
        movedTo.ifPresent(offset -> {
            news.setMovedTo(offset);
            LOG.warn(
                    "Group {} reads partition {} of {} on from offset {}: {}",
                    Text.quote(terms.group()),
                    claim.partition.index(),
                    claim.topic(),
                    offset,
                    error.getMessage());
        });
        troubles.put(claim, new Trouble(news.build(), onTold));
        call.wakeSoon();
    }

    private void revoke(Claim claim) {
        claim.drop();
        placing.remove(claim);
        placed.remove(claim);
        troubles.remove(claim);
        if (told.contains(claim)) {
            revoked.add(claim);
        } else {
            release(List.of(claim));
        }
    }

    private void place(List<Claim> granted) {
        List<PartitionId> partitions = granted.stream()
                .filter(claim -> !claim.isDropped())
                .map(claim -> claim.partition)
                .toList();
        if (partitions.isEmpty()) {
            return;
        }
        service.routedGroups()
                .fetchOffsets(
                        terms.group(),
                        MemberRef.OUTSIDER,
                        partitions,
                        found -> call.guarded(() -> {
                            if (found.isOk()) {
                                granted.stream()
                                        .filter(claim -> !claim.isDropped())
                                        .forEach(claim ->
                                                claim.place(found.value().get(claim.partition)));
                            } else if (found.failure().code().isRetriable()) {
                                service.loop().schedule(Heartbeats.RETRY_MS, () -> place(granted));
                            } else {
                                call.fail(found.failure(), false);
                            }
                        }));
    }

    private static <T> T takeFirst(Set<T> items) {
        var iterator = items.iterator();
        T first = iterator.next();
        iterator.remove();
        return first;
    }
}
