package dev.millrace.cli;

import dev.millrace.client.Admin;
import dev.millrace.client.Consumer;
import dev.millrace.client.GroupConsumer;
import dev.millrace.client.GroupConsumerBuilder;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.PartitionReader;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.proto.v1.DescribeGroupResponse;
import dev.millrace.proto.v1.GroupState;
import dev.millrace.runtime.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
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
            "  millrace consume orders --group audit --count 100",
            "  millrace consume orders --partition 2 --from 1000 --count 10 --offsets",
            "  millrace consume orders --from end --follow --key-separator '\\t'"
        })
final class ConsumeCommand extends ClientCommand {
    private static final Duration STOP_MAX = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(200);

    @Parameters(paramLabel = "TOPIC", description = "The topic's name.")
    private String topic = "";

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "INDEX",
            split = ",",
            description = "Default: all.")
    private Set<Integer> indexes = new LinkedHashSet<>();

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "Read as a member of this group, from its offsets, and commit what has been printed.")
    private @Nullable String group;

    @Option(
            names = "--from",
            paramLabel = "WHERE",
            description =
                    "start, end or an offset; in a group, only where it has no offset. Default: ${DEFAULT-VALUE}.")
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
    private @Nullable String separator;

    @Option(names = "--offsets", description = "Begin each line with partition, tab, offset, tab.")
    private boolean showOffsets;

    /** Where each partition ended when the command began. */
    private final Map<TopicPartition, Long> ends = new HashMap<>();

    private volatile boolean stopping;

    ConsumeCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        var printer =
                new RecordPrinter(terminal.out(), showOffsets, separator == null ? null : new KeySeparator(separator));
        checkOptions();
        try (Millrace client = cluster.connect()) {
            List<Extent> extents = Extent.of(PartitionOptions.in(topic, indexes, client.admin()), client.admin());
            extents.forEach(extent -> ends.put(extent.partition(), extent.end()));
            if (group == null) {
                readAlone(client.consumer(), extents, printer);
            } else {
                readInGroup(client, group, printer);
            }
        }
    }

    private void checkOptions() {
        Misuse.unlessWithin("--count", recordsLeft, 0, Long.MAX_VALUE);
        indexes.forEach(index -> Misuse.unlessWithin("--partition", index, 0, Integer.MAX_VALUE));
        if (!from.matches("start|end|\\d{1,18}")) {
            throw new Misuse("--from must be start, end or an offset, not " + Text.quote(from));
        } else if (group != null && group.isEmpty()) {
            throw new Misuse("--group needs a name.");
        } else if (group != null && !indexes.isEmpty()) {
            throw new Misuse("A group chooses its members' partitions, so --group cannot go with --partition.");
        } else if (group != null && !from.matches("start|end")) {
            throw new Misuse("A group reads on from its own offsets. To move them, use 'millrace group seek'.");
        }
    }

    private void readAlone(Consumer consumer, List<Extent> extents, RecordPrinter printer) throws IOException {
        consumer.assign(extents.stream().map(Extent::partition).toList());
        for (Extent extent : extents) {
            switch (from) {
                case "start" -> consumer.seekToStart(List.of(extent.partition())); // It may have moved by now.
                case "end" -> consumer.seek(extent.partition(), extent.end());
                default -> consumer.seek(extent.partition(), extent.require(Long.parseLong(from), "--from"));
            }
        }
        printAll(consumer, printer, () -> true);
    }

    /** A member commits a poll's records from its next poll on, by when they have been printed. */
    private void readInGroup(Millrace client, String name, RecordPrinter printer) throws IOException {
        GroupConsumerBuilder terms = client.groupConsumerBuilder(name)
                .topics(topic)
                .clientId("millrace-consume")
                .failOnLoss();
        var signal = new StopSignal(
                () -> stopping = true,
                STOP_MAX,
                () -> terminal.report("Stopped without a last commit, so the group will get some lines again."));
        try (signal;
                GroupConsumer member = (from.equals("end") ? terms.startAtEnd() : terms).build()) {
            printAll(member, printer, () -> hasItsShare(member, name, client.admin()));
            member.commit();
        } catch (MillraceException.OffsetOutOfRange | MillraceException.LogDiverged e) {
            throw new CommandFailure(e.getMessage() + ". To move the group, use 'millrace group seek'.", e);
        }
    }

    /** Until the group is stable, a member that has nothing to read may be about to get something. */
    private boolean hasItsShare(GroupConsumer member, String name, Admin admin) {
        int owned = member.assignment().size();
        if (owned >= ends.size()) {
            return true;
        }
        try {
            DescribeGroupResponse described = admin.describeGroup(name).await();
            return described.getSummary().getState() == GroupState.GROUP_STATE_STABLE
                    && described.getMembersList().stream()
                            .anyMatch(each ->
                                    each.getMemberId().equals(member.memberId()) && each.getAssignmentCount() == owned);
        } catch (MillraceException.UnknownGroup notJoinedYet) {
            return false;
        }
    }

    /** Leaves each position after the last record printed. */
    private void printAll(PartitionReader reader, RecordPrinter printer, BooleanSupplier isAssigned)
            throws IOException {
        long lastProgressNanos = System.nanoTime();
        while (recordsLeft > 0 && !stopping && (follow || hasMore(reader) || !isAssigned.getAsBoolean())) {
            List<StoredRecord> records = reader.poll(POLL);
            printer.print(keepWanted(records, reader));
            if (follow || !records.isEmpty()) {
                lastProgressNanos = System.nanoTime();
            } else if (System.nanoTime() - lastProgressNanos > cluster.timeout().toNanos()) {
                throw new CommandFailure(
                        "Could not read to the end of " + Text.quote(topic) + ": nothing came within --timeout");
            }
        }
    }

    /** Gives the others back to the reader, and has it fetch no more of their partitions. */
    private List<StoredRecord> keepWanted(List<StoredRecord> records, PartitionReader reader) {
        List<StoredRecord> wanted = new ArrayList<>(records.size());
        Map<TopicPartition, Long> unwanted = new HashMap<>();
        for (StoredRecord record : records) {
            if (recordsLeft > 0 && (follow || record.offset() < endOf(record.partition()))) {
                wanted.add(record);
                recordsLeft--;
            } else {
                unwanted.putIfAbsent(record.partition(), record.offset());
            }
        }
        reader.pause(unwanted.keySet());
        unwanted.forEach(reader::seek);
        return wanted;
    }

    private boolean hasMore(PartitionReader reader) {
        return reader.assignment().stream().anyMatch(partition -> reader.position(partition) < endOf(partition));
    }

    private long endOf(TopicPartition partition) {
        return ends.getOrDefault(partition, 0L);
    }
}
