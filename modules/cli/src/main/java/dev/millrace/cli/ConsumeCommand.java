package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.client.Admin;
import dev.millrace.client.Consumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.runtime.Text;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace consume}. */
@Command(
        name = "consume",
        header = "Print records as lines.",
        description =
                "Prints each record's value, in order within its partition, and stops at the end that the topic had when the command began.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace consume greetings",
            "  millrace consume orders --partition 2 --from 1000 --count 10 --offsets",
            "  millrace consume orders --from end --follow --key-separator '\\t'"
        })
final class ConsumeCommand extends ClientCommand {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final Duration POLL = Duration.ofMillis(200);

    @Parameters(paramLabel = "TOPIC", description = "The topic's name.")
    private String topic = "";

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "INDEX",
            split = ",",
            description = "Default: all.")
    private Set<Integer> indexes = new LinkedHashSet<>();

    @Option(names = "--from", paramLabel = "WHERE", description = "start, end or an offset. Default: ${DEFAULT-VALUE}.")
    private String from = "start";

    @Option(
            names = {"-n", "--count"},
            paramLabel = "COUNT",
            description = "Stop after this many records.")
    private long recordsLeft = Long.MAX_VALUE;

    @Option(
            names = {"-f", "--follow"},
            description = "Wait for new records at the end.")
    private boolean follow;

    @Option(
            names = {"-k", "--key-separator"},
            paramLabel = "TEXT",
            description = "Print the key and this before each value; \\t is a tab.")
    private @Nullable String separatorText;

    @Option(names = "--offsets", description = "Begin each line with partition, tab, offset, tab.")
    private boolean showOffsets;

    /** Where each partition that is still being read ends. */
    private final Map<TopicPartition, Long> ends = new LinkedHashMap<>();

    private @Nullable KeySeparator separator;

    ConsumeCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        separator = separatorText == null ? null : new KeySeparator(separatorText);
        Misuse.unlessWithin("--count", recordsLeft, 0, Long.MAX_VALUE);
        indexes.forEach(index -> Misuse.unlessWithin("--partition", index, 0, Integer.MAX_VALUE));
        if (!from.matches("start|end|\\d{1,18}")) {
            throw new Misuse("--from must be start, end or an offset, not " + Text.quote(from));
        }
        try (Millrace client = cluster.connect()) {
            Consumer consumer = client.consumer();
            consumer.assign(
                    indexes.isEmpty()
                            ? consumer.partitionsOf(topic)
                            : indexes.stream()
                                    .map(index -> new TopicPartition(topic, index))
                                    .toList());
            seek(consumer, client.admin());
            printAll(consumer, new BufferedOutputStream(terminal.out(), BUFFER_BYTES));
        }
    }

    private void seek(Consumer consumer, Admin admin) {
        Map<TopicPartition, Long> startsNow = admin.startOffsets(consumer.assignment()).await();
        Map<TopicPartition, Long> endsNow = admin.endOffsets(consumer.assignment()).await();
        for (TopicPartition partition : consumer.assignment()) {
            long start = requireNonNull(startsNow.get(partition));
            long end = requireNonNull(endsNow.get(partition));
            long offset = switch (from) {
                case "start" -> start;
                case "end" -> end;
                default -> Long.parseLong(from);
            };
            if (offset < start || offset > end) {
                throw new CommandFailure(
                        "Partition " + partition.index() + " starts at offset " + start + " and ends at " + end
                                + ", so it cannot be read from " + offset + ". Choose another --from or --partition.");
            }
            consumer.seek(partition, offset);
            ends.put(partition, follow ? Long.MAX_VALUE : end);
        }
    }

    private void printAll(Consumer consumer, OutputStream out) throws IOException {
        long lastProgressNanos = System.nanoTime();
        while (recordsLeft > 0 && (follow || hasMore(consumer))) {
            List<StoredRecord> records = consumer.poll(POLL);
            for (StoredRecord record : records) {
                if (recordsLeft > 0 && record.offset() < ends.getOrDefault(record.partition(), 0L)) {
                    print(record, out);
                    recordsLeft--;
                }
            }
            out.flush();
            if (follow || !records.isEmpty()) {
                lastProgressNanos = System.nanoTime();
            } else if (System.nanoTime() - lastProgressNanos > cluster.timeout().toNanos()) {
                throw new CommandFailure("Could not read to the end of "
                        + Text.quote(ends.keySet().toString()) + ": nothing came within --timeout");
            }
        }
    }

    /** Lets go of the partitions that have reached their end. */
    private boolean hasMore(Consumer consumer) {
        if (ends.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue())) {
            consumer.assign(ends.keySet());
        }
        return !ends.isEmpty();
    }

    private void print(StoredRecord record, OutputStream out) throws IOException {
        if (showOffsets) {
            out.write((record.partition().index() + "\t" + record.offset() + "\t").getBytes(UTF_8));
        }
        if (separator != null) {
            write(record.key(), out);
            separator.writeTo(out);
        }
        write(record.value(), out);
        out.write('\n');
    }

    private static void write(byte @Nullable [] bytes, OutputStream out) throws IOException {
        if (bytes != null) {
            out.write(bytes);
        }
    }
}
