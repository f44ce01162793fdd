package dev.millrace.runtime.real;

import static dev.millrace.runtime.real.LargeDeletions.LARGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeDeletionsTest {
    private final List<Runnable> background = new ArrayList<>();
    private boolean shortOfRoom;
    private final LargeDeletions deletions = new LargeDeletions(background::add, any -> shortOfRoom);
    private Path segment;
    private RandomAccessFile contents;

    @BeforeEach
    void createALargeFile(@TempDir Path folder) throws IOException {
        segment = folder.resolve("segment");
        contents = new RandomAccessFile(segment.toFile(), "rw");
        contents.setLength(LARGE_BYTES);
    }

    @AfterEach
    void closeIt() throws IOException {
        contents.close();
    }

    @Test
    void theNameGoesAtOnceAndTheBlocksLater() throws IOException {
        assertThat(deletions.delete(segment)).isTrue();
        assertThat(segment).doesNotExist();
        assertThat(contents.length()).isEqualTo(LARGE_BYTES);

        background.forEach(Runnable::run);
        assertThat(contents.length()).isLessThan(LARGE_BYTES / 4);
    }

    @Test
    void aBackupByHardLinkIsLeftWhole() throws IOException {
        Files.createLink(segment.resolveSibling("backup"), segment);
        assertThat(deletions.delete(segment)).isFalse();
    }

    @Test
    void theTargetOfASymbolicLinkIsLeftWhole() throws IOException {
        assertThat(deletions.delete(Files.createSymbolicLink(segment.resolveSibling("link"), segment)))
                .isFalse();
    }

    @Test
    void aVolumeThatIsShortOfRoomDoesNotWait() throws IOException {
        shortOfRoom = true;
        assertThat(deletions.delete(segment)).isFalse();
    }
}
