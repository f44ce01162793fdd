package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.records.Header;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code millrace log}, mostly on files that were copied out of their data folder. */
@Timeout(120)
class LogCommandTest {
    private static final String SEGMENT = "00000000000000000007-2.log";

    @TempDir
    Path folder;

    @Test
    void recordsAreTextWhereTheyCanBeAndNeverBreakALine() throws IOException {
        Path file = write(SEGMENT, segment());

        assertThat(run("dump", "--json", "--records", file).succeeded().lines().skip(2))
                .containsExactly(
                        "{\"kind\":\"batch\",\"position\":0,\"offset\":7,\"end\":9,\"records\":2,\"bytes\":"
                                + first().sizeBytes() + ",\"leader_epoch\":3,\"max_timestamp\":6,\"codec\":\"gzip\"}",
                        "{\"kind\":\"record\",\"offset\":7,\"timestamp\":5,\"key\":\"é\\\"\\\\\\n\\u202e\",\"value\":null}",
                        "{\"kind\":\"record\",\"offset\":8,\"timestamp\":6,\"key_base64\":\"/w==\",\"value_base64\":"
                                + "\"GwA=\",\"headers\":[{\"name\":\"h\",\"value\":\"\"}]}",
                        "{\"kind\":\"batch\",\"position\":" + first().sizeBytes() + ",\"offset\":9,\"end\":20,"
                                + "\"records\":0,\"bytes\":61,\"leader_epoch\":3,\"max_timestamp\":-1}");
        assertThat(run("dump", file).succeeded())
                .contains("\nbatch position=0 offset=7 end=9 records=2")
                .doesNotContain("\nrecord");
    }

    @Test
    void aSegmentIsKnownByItsContentsAndMayEndInZeros() throws IOException {
        Path file = write("saved.bin", Arrays.copyOf(segment(), 4096));

        assertThat(run("verify", "--records", file).succeeded()).endsWith("2 records: no damage.\n");
    }

    @Test
    void damageIsExitCodeOneForBothCommands() throws IOException {
        byte[] flipped = segment();
        flipped[70] ^= 1;
        byte[] cut = Arrays.copyOf(segment(), segment().length - 5);
        for (String command : List.of("verify", "dump")) {
            Run onFlipped = run(command, write(SEGMENT, flipped));
            onFlipped.failed(Main.FAILED, "1 flaw");
            assertThat(onFlipped.out()).contains("offset 7, at position 0, fails its checksum", "on at offset 9");

            Run onCut = run(command, write(SEGMENT, cut));
            onCut.failed(Main.FAILED, "1 flaw");
            assertThat(onCut.out()).contains("offset 9", "is cut short");
        }
    }

    @Test
    void whatCannotBeCheckedIsExitCodeTwoWithItsCause() throws IOException {
        byte[] text = "Nothing but some lines of text.\n".repeat(9).getBytes(UTF_8);

        run("verify", folder).failed(Main.MISUSED, "neither a data folder nor a partition's");
        run("verify", folder.resolve("absent")).failed(Main.MISUSED, "No such file");
        run("verify", write(SEGMENT, new byte[0])).failed(Main.MISUSED, "is empty");
        run("dump", write("empty", new byte[0])).failed(Main.MISUSED, "is empty");
        run("dump", write("notes.txt", text)).failed(Main.MISUSED, "is not a segment");
        run("dump", write("journal", text)).failed(Main.MISUSED, "holds no frame");
        run("dump", write("00000000000000000000-1.index", text)).failed(Main.MISUSED, "not an index");
        run("dump", write("00000000000000000007.log", segment())).failed(Main.MISUSED, "Kafka");
        run("dump", write("99999999999999999999-1.log", text)).failed(Main.MISUSED, "too large");
    }

    @Test
    void aWrongPathDoesNotStopTheOthersButLeavesNoAllClear() throws IOException {
        Path file = write(SEGMENT, segment());

        assertThat(run("dump", folder.resolve("absent"), file).out()).contains("offset=7");
        assertThat(run("verify", folder.resolve("absent"), file).out()).doesNotContain("no damage");
    }

    @Test
    void aCheckThatLosesItsReaderDoesNotPass() throws IOException {
        String file = write(SEGMENT, segment()).toString();
        Pipe pipe = Pipe.open();
        pipe.source().close();
        try (OutputStream closed = Channels.newOutputStream(pipe.sink())) {
            assertThat(Run.writingTo(closed, Map.of(), "", "log", "dump", file).exitCode())
                    .isZero();
            assertThat(Run.writingTo(closed, Map.of(), "", "log", "verify", file)
                            .exitCode())
                    .isEqualTo(Main.MISUSED);
        }
    }

    @Test
    void aRunningNodesFolderIsIntact() {
        assertThat(run("verify", "--records", TestCluster.shared().dataFolder(1))
                        .succeeded())
                .endsWith("no damage.\n");
    }

    private static Batch first() {
        Batch batch = new BatchBuilder()
                .append(5, "é\"\\\n\u202e".getBytes(UTF_8), null)
                .append(6, new byte[] {-1}, new byte[] {27, 0}, List.of(new Header("h", new byte[0])))
                .build(Codec.GZIP);
        batch.place(7, 3);
        return batch;
    }

    private static byte[] segment() {
        return ByteBuffer.allocate(first().sizeBytes() + Batch.HEADER_BYTES)
                .put(first().bytes())
                .put(Batch.filler(9, 20, 3, Batch.NO_TIMESTAMP).bytes())
                .array();
    }

    private Path write(String name, byte[] bytes) throws IOException {
        return Files.write(folder.resolve(name), bytes);
    }

    private static Run run(Object... arguments) {
        Stream<String> words =
                Stream.concat(Stream.of("log"), Stream.of(arguments).map(String::valueOf));
        return Run.of(Map.of(), "", words.toArray(String[]::new));
    }
}
