package dev.millrace.chaos.real.cluster;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** An ext4 file system in a sparse image, on a loop device that goes away when it is unmounted. */
public final class LoopDisk implements Volume {
    private static final int BLOCK_BYTES = 4096;

    private final Path image;
    private final Path mountPoint;
    private final Path filler;
    private final long sizeBytes;
    private boolean mounted;
    private @Nullable Process freezer;

    /** Makes no file system: {@link #erase} does. */
    LoopDisk(Path folder, long sizeBytes) {
        this.image = folder.resolve("disk.ext4");
        this.mountPoint = Folders.create(folder.resolve("mount"));
        this.filler = mountPoint.resolve("filler");
        this.sizeBytes = sizeBytes;
    }

    @Override
    public Path path() {
        return mountPoint;
    }

    @Override
    public void erase() {
        close();
        Folders.delete(image);
        try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
            file.setLength(sizeBytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Shell.run("mkfs.ext4", "-q", "-F", "-m0", "-b", BLOCK_BYTES, "-E", "lazy_itable_init,lazy_journal_init", image);
        mount();
    }

    /** {@code EXT4_IOC_SHUTDOWN} with no log flush: what is not synced is lost, and all I/O fails until a remount. */
    public void shutDown() {
        Shell.run("xfs_io", "-x", "-c", "shutdown", ownMount());
    }

    /** No process may be using the disk. */
    public void remount() {
        close();
        mount();
    }

    /** Writes block until {@link #resume}. A process of its own thaws the disk, so it does even if this one is killed. */
    public void stall() {
        String script = "fsfreeze --freeze \"$0\" && cat && fsfreeze --unfreeze \"$0\"";
        freezer = Shell.startUntilEcho(
                new ProcessBuilder("setsid", "sh", "-c", script, ownMount().toString()));
    }

    public void resume() {
        Process ending = freezer;
        freezer = null;
        if (ending != null) {
            Shell.finish(ending);
        }
    }

    /** Takes every free block, as another program might, and says whether space ran out. The image stays sparse. */
    public boolean fill() {
        ownMount();
        try {
            Shell.run("env", "LC_ALL=C", "fallocate", "--length", sizeBytes, filler);
            return false;
        } catch (IllegalStateException e) {
            // ext4 keeps what it could allocate.
            return String.valueOf(e.getMessage()).contains("No space left")
                    && filler.toFile().length() > 0;
        }
    }

    public void makeRoom() {
        Folders.delete(filler);
        Shell.run("sync", mountPoint); // Or a later power cut may bring the file back.
    }

    @Override
    public void close() {
        if (mounted) {
            resume();
            Shell.run("umount", mountPoint);
            mounted = false;
        }
    }

    private void mount() {
        Shell.run("mount", "-t", "ext4", "-o", "loop,noinit_itable", image, mountPoint);
        mounted = true;
    }

    /** The mount point, once the kernel agrees that this image is mounted there. Else a fault would hit the host's disk. */
    private Path ownMount() {
        String device = Shell.run("findmnt", "--noheadings", "--output", "SOURCE", "--mountpoint", mountPoint);
        String ours = Shell.run("losetup", "--noheadings", "--output", "NAME", "--associated", image);
        if (!device.startsWith("/dev/loop") || ours.lines().map(String::strip).noneMatch(device::equals)) {
            throw new IllegalStateException(mountPoint + " is " + device + ", and not a mount of " + image);
        }
        return mountPoint;
    }
}
