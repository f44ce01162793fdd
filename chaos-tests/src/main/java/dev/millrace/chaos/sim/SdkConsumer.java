package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Cursor;
import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.consume.Fetcher;
import dev.millrace.client.internal.consume.Reading;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The SDK's consumer, following every partition of a topic, and now and then going back. */
final class SdkConsumer {
    private static final long POLL_PERIOD_MS = 50;
    private static final int POLL_RECORDS_MAX = 500;
    private static final int POLLS_BETWEEN_SEEKS = 100;

    /** Where it stands in one partition. */
    private record Place(Ledger.Account account, Cursor cursor, Reading reading) {}

    private final SdkClient client;
    private final Ledger ledger;
    private final Topic topic;
    private final RandomGenerator random;
    private final Fetcher fetcher;
    private final List<Place> places = new ArrayList<>();
    private final Map<PartitionId, Integer> highestValues = new HashMap<>();
    private boolean seeks = true;

    SdkConsumer(SdkClient client, Ledger ledger, Topic topic) {
        this.client = client;
        this.ledger = ledger;
        this.topic = topic;
        this.random = client.random();
        this.fetcher = new Fetcher(client.transport, client.view, (16 << 10) << random.nextInt(8), () -> {});
        client.insist(
                () -> client.view.lookUp(topic.name(), false),
                view -> client.machine.loop().repeat(POLL_PERIOD_MS, () -> poll(view)));
    }

    /** Whether it has read this value of the history there, or a later one. */
    boolean hasReadSince(PartitionId partition, int value) {
        return highestValues.getOrDefault(partition, -1) >= value;
    }

    void stopSeeking() {
        seeks = false;
    }

    private void poll(TopicView view) {
        while (places.size() < view.partitionCount()) {
            Ledger.Account account = ledger.account(new PartitionId(topic.id(), places.size()));
            var reading = new Reading(view, places.size(), Reading.START);
            Cursor cursor = account.partition.cursor(client.machine.name());
            cursor.seekToStart();
            places.add(new Place(account, cursor, reading));
            fetcher.start(reading);
        }
        try {
            for (List<StoredRecord> records = take(); !records.isEmpty(); records = take()) {
                records.forEach(this::read);
            }
        } catch (MillraceException failure) {
            startOver(failure);
        }
        if (seeks && random.nextInt(POLLS_BETWEEN_SEEKS) == 0) {
            int index = random.nextInt(places.size());
            seek(index, random.nextLong(places.get(index).cursor.next() + 1));
        }
    }

    private List<StoredRecord> take() {
        return fetcher.inbox().take(random.nextInt(1, POLL_RECORDS_MAX));
    }

    private void read(StoredRecord record) {
        Place place = places.get(record.partition().index());
        int value = Payload.valueOf(wrap(record.key()), wrap(record.value()), record.headers());
        highestValues.merge(place.account.id, value, Math::max);
        place.account.read(place.cursor, new Shown(record.offset(), record.timestampMs(), value));
    }

    private static @Nullable ByteBuffer wrap(byte @Nullable [] bytes) {
        return bytes == null ? null : ByteBuffer.wrap(bytes);
    }

    /** Only an unclean election, or a start that has passed it, may bring a consumer to a halt. */
    private void startOver(MillraceException failure) {
        int index = failure.partition().orElseThrow(() -> failure).index();
        boolean wasCut = failure.code() == ErrorCode.LOG_DIVERGED || failure.code() == ErrorCode.OFFSET_OUT_OF_RANGE;
        Place place = places.get(index);
        boolean wasPassed =
                failure.code() == ErrorCode.OFFSET_OUT_OF_RANGE && place.account.mayStartAbove(place.cursor.next());
        if (!wasPassed && !(wasCut && place.account.isLossy())) {
            throw failure;
        }
        seek(index, failure instanceof MillraceException.LogDiverged diverged ? diverged.offset() : Reading.START);
    }

    private void seek(int index, long offset) {
        Place old = places.get(index);
        old.reading.cancel();
        if (offset == Reading.START) {
            old.cursor.seekToStart();
        } else {
            old.cursor.seek(offset);
        }
        var reading = new Reading(old.reading.topic(), index, offset);
        places.set(index, new Place(old.account, old.cursor, reading));
        fetcher.start(reading);
    }
}
