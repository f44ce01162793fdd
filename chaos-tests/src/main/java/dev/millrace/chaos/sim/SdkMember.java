package dev.millrace.chaos.sim;

import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.consume.Reading;
import dev.millrace.client.internal.consume.Readings;
import dev.millrace.client.internal.group.Member;
import dev.millrace.client.internal.group.MemberSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.Edge;
import dev.millrace.runtime.Timer;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.random.RandomGenerator;

/** The SDK's group consumer, which commits by itself or is told to. */
final class SdkMember implements Seat.Occupant, Member.Listener {
    private static final long POLL_PERIOD_MS = 100;
    private static final int POLL_RECORDS_MAX = 500;

    private final Seat seat;
    private final Share share;
    private final SdkClient client;
    private final MemberSettings settings;
    private final Readings readings;
    private final Member member;
    private final Timer polls;

    SdkMember(Seat seat) {
        this.seat = seat;
        this.share = seat.share();
        this.client = new SdkClient(seat.group().cluster(), seat.machine());
        this.settings = randomSettings(seat);
        this.readings = new Readings(client.transport, client.view, 1 << 20, () -> {});
        this.member = new Member(client.transport, client.view, settings, readings, this, () -> {});
        client.transport.listenIn(new StreamCommits(share).andThen(this::noteJoin));
        member.subscribe(seat.randomSubscription());
        this.polls = seat.loop().repeat(POLL_PERIOD_MS, this::poll);
    }

    private static MemberSettings randomSettings(Seat seat) {
        RandomGenerator random = seat.random();
        int sessionMs = seat.randomTimeoutMs();
        return new MemberSettings(
                seat.group().name(),
                seat.name(),
                seat.name(),
                Objects.requireNonNullElse(seat.instanceId(), ""),
                random.nextInt(4) == 0 ? "range" : "",
                seat.group().startsAtEnd() ? Edge.EDGE_END : Edge.EDGE_START,
                sessionMs,
                sessionMs / 2,
                seat.randomTimeoutMs(),
                random.nextBoolean() ? MemberSettings.MANUAL : 100L << random.nextInt(3),
                seat.randomTimeoutMs(),
                true);
    }

    @Override
    public void leave() {
        polls.cancel();
        member.close();
    }

    @Override
    public void onAssigned(List<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            share.assigned(idOf(partition));
            share.startsAt(idOf(partition), readings.get(partition).position());
        }
    }

    @Override
    public void onRevoked(List<TopicPartition> partitions) {
        commitIfManual();
        partitions.forEach(partition -> share.released(idOf(partition)));
        seat.group().count(RarePath.PARTITIONS_REVOKED);
    }

    @Override
    public void onLost(List<TopicPartition> partitions) {
        share.lost();
    }

    /** A member that owned nothing is not told that it was dropped. */
    private void noteJoin(Object message) {
        if (message instanceof ConsumeRequest request && request.hasJoin()) {
            if (request.getJoin().getResume().getMemberEpoch() == 0) {
                share.renew();
            } else {
                seat.group().count(RarePath.MEMBERSHIP_RESUMED);
            }
        }
    }

    private void poll() {
        try {
            for (List<StoredRecord> records = take(); !records.isEmpty(); records = take()) {
                share.holdsLease();
                records.forEach(record -> share.read(idOf(record.partition()), record.offset()));
            }
        } catch (MillraceException refusal) {
            // The run before this one on the machine may have had a longer session.
            if (refusal.code() != ErrorCode.INSTANCE_IN_USE) {
                throw refusal;
            }
            member.subscribe(seat.randomSubscription());
        }
        if (seat.random().nextInt(3) == 0) {
            commitIfManual();
        }
    }

    private List<StoredRecord> take() {
        return member.take(seat.random().nextInt(1, POLL_RECORDS_MAX));
    }

    private void commitIfManual() {
        if (!settings.commitsByItself()) {
            client.when(member.commit().thenApply(nothing -> true), done -> {}, failure -> {});
        }
    }

    private PartitionId idOf(TopicPartition partition) {
        Reading reading = readings.get(partition);
        return new PartitionId(UUID.fromString(reading.topic().id()), partition.index());
    }
}
