package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class LinesTest {
    @Test
    void lineEndsAndTheByteOrderMarkAreDroppedAndEmptyLinesKept() throws IOException {
        assertThat(split("\uFEFFa\r\n\r\nb\rc\n\uFEFFd".getBytes(UTF_8), 1))
                .containsExactly("a", "", "b\rc", "\uFEFFd");
        assertThat(split(new byte[0], 1)).isEmpty();
    }

    @Test
    void utf16IsRefusedRatherThanCutInTheWrongPlaces() {
        assertThatThrownBy(() -> split("a\nb\n".getBytes(StandardCharsets.UTF_16), 100))
                .hasMessageContaining("UTF-16");
    }

    @Test
    void aLineWithoutEndIsRefused() {
        assertThatThrownBy(() -> split(new byte[Lines.LINE_BYTES_MAX + 1], 1 << 20))
                .hasMessageContaining("Line 1 is longer");
    }

    @Property(seed = "1", tries = 50)
    void linesSurviveHoweverTheyArrive(
            @ForAll @Size(max = 8) List<@IntRange(max = 150_000) Integer> lengths,
            @ForAll @IntRange(min = 1, max = 100_000) int pieceBytes)
            throws IOException {
        List<String> lines = lengths.stream()
                .map(length -> Character.toString('a' + length % 26).repeat(length))
                .toList();

        assertThat(split(
                        lines.stream()
                                .map(line -> line + "\r\n")
                                .collect(joining())
                                .getBytes(UTF_8),
                        pieceBytes))
                .isEqualTo(lines);
    }

    private static List<String> split(byte[] input, int pieceBytes) throws IOException {
        Lines lines = new Lines(new FilterInputStream(new ByteArrayInputStream(input)) {
            @Override
            public int read(byte[] target, int from, int length) throws IOException {
                return super.read(target, from, Math.min(length, pieceBytes));
            }
        });
        List<String> read = new ArrayList<>();
        for (byte[] line = lines.next(); line != null; line = lines.next()) {
            read.add(new String(line, UTF_8));
        }
        return read;
    }
}
