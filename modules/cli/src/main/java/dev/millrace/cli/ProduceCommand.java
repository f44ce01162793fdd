package dev.millrace.cli;

import dev.millrace.client.Millrace;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.records.Codec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace produce}. */
@Command(
        name = "produce",
        header = "Write lines as records.",
        description = "Each line of the file, or of standard input, becomes one record, without its line end. "
                + "Exit code 0 means that every one was acknowledged. It stops at the first that is not.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  echo hello | millrace produce greetings",
            "  millrace produce orders orders.tsv --key-separator '\\t'",
            "  tail -F app.log | millrace produce logs --partition 0"
        })
final class ProduceCommand extends ClientCommand {
    private static final Path STANDARD_INPUT = Path.of("-");

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "FILE", description = "Default: standard input.")
    private Path file = STANDARD_INPUT;

    @Option(
            names = {"-k", "--key-separator"},
            paramLabel = "TEXT",
            description =
                    "Split each line into key and value where this first occurs; \\t is a tab. Empty lines are then skipped.")
    private @Nullable String separatorText;

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "INDEX",
            description = "Default: chosen by the key, or without one, a batch at a time.")
    private int partition = NewRecord.ANY_PARTITION;

    @Option(names = "--codec", paramLabel = "CODEC", description = "none, gzip, snappy, lz4 or zstd. Default: lz4.")
    private Codec codec = Codec.LZ4;

    private final LongAdder acknowledged = new LongAdder();
    private final AtomicReference<@Nullable String> firstFailure = new AtomicReference<>();

    ProduceCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        KeySeparator separator = separatorText == null ? null : new KeySeparator(separatorText);
        if (partition != NewRecord.ANY_PARTITION) {
            Misuse.unlessWithin("--partition", partition, 0, Integer.MAX_VALUE);
        }
        if (Files.isDirectory(file)) {
            throw new Misuse(file + " is a folder; give a file");
        }
        try (InputStream in = file.equals(STANDARD_INPUT) ? terminal.in() : Files.newInputStream(file);
                Millrace client = cluster.connect();
                Producer producer = client.producerBuilder()
                        .codec(codec)
                        .deliveryTimeout(cluster.timeout())
                        .build()) {
            producer.partitionCount(topic); // a wrong name fails now, not when the first line comes
            sendAll(new Lines(in), separator, producer);
        }
        String written = Words.count(acknowledged.sum(), "record") + " to " + topic + ".";
        if (firstFailure.get() != null) {
            throw new CommandFailure(firstFailure.get() + ". Stopped, having written " + written);
        }
        terminal.err().println("Wrote " + written);
    }

    private void sendAll(Lines lines, @Nullable KeySeparator separator, Producer producer) {
        try {
            byte[] line;
            while (firstFailure.get() == null && (line = lines.next()) != null) {
                if (separator == null) {
                    send(producer, lines.number(), null, line);
                } else if (line.length > 0) {
                    sendKeyed(producer, lines.number(), separator, line);
                }
            }
        } catch (IOException e) {
            firstFailure.compareAndSet(null, Main.describe(e));
        }
    }

    private void sendKeyed(Producer producer, long number, KeySeparator separator, byte[] line) throws IOException {
        int position = separator.positionIn(line);
        if (position < 0) {
            throw new IOException("Line " + number + " has no " + separator + " to end its key");
        }
        send(
                producer,
                number,
                Arrays.copyOf(line, position),
                Arrays.copyOfRange(line, position + separator.length(), line.length));
    }

    @SuppressWarnings("NullAway") // On JDK 17 it cannot see, in a class file, that an array parameter is nullable.
    private void send(Producer producer, long number, byte @Nullable [] key, byte[] value) {
        var unused = producer.send(new NewRecord(topic, partition, NewRecord.NOW, key, value, List.of()))
                .whenComplete((receipt, failure) -> {
                    if (failure == null) {
                        acknowledged.increment();
                    } else if (firstFailure.get() == null) {
                        firstFailure.compareAndSet(null, "Line " + number + " failed: " + Main.describe(failure));
                    }
                });
    }
}
