// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/** Direct buffers of 4 MiB, which the JVM lets grow to the size of its whole heap. */
final class Buffers {
    private Buffers() {
    }

    public static void main(String[] args) throws IOException {
        Meter.loop(300, 6, i -> new CRC32().update(ByteBuffer.allocateDirect(4 << 20).putInt(0, i)));
    }
}
