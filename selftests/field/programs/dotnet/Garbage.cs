// SPDX-License-Identifier: GPL-2.0-only
// .NET's programs, which the first argument chooses.
using System;
using System.IO;
using System.IO.Compression;
using System.Runtime.InteropServices;

// 1 MiB from malloc(), as a binding has it. PACED=1 tells the runtime of the size.
internal sealed class Block
{
    private const int Bytes = 1 << 20;
    private static readonly bool paced = Environment.GetEnvironmentVariable("PACED") != null;
    private readonly IntPtr memory = Marshal.AllocHGlobal(Bytes);

    public Block(byte[] contents)
    {
        Marshal.Copy(contents, 0, memory, Bytes);
        if (paced)
            GC.AddMemoryPressure(Bytes);
        // Without this, a collection during the copy could finalize the block.
        GC.KeepAlive(this);
    }

    ~Block()
    {
        Marshal.FreeHGlobal(memory);
        if (paced)
            GC.RemoveMemoryPressure(Bytes);
    }
}

internal static class Garbage
{
    private static readonly byte[] data = new byte[1 << 20];

    // Neither compressor is disposed of, so each leaves its tables to a finalizer.
    private static void Deflate()
    {
        var stream = new DeflateStream(Stream.Null, CompressionLevel.Optimal);

        stream.Write(data, 0, 8192);
        stream.Flush();
    }

    private static void Brotli() =>
        new BrotliEncoder(quality: 5, window: 22).Compress(data.AsSpan(0, 65536), data.AsSpan(1 << 19),
                                                           out _, out _, isFinalBlock: true);

    private static void Main(string[] args)
    {
        new Random(1).NextBytes(data);
        switch (args[0])
        {
            case "blocks": Meter.Loop(1500, 32, () => _ = new Block(data)); break;
            case "zlib": Meter.Loop(6000, 200, Deflate); break;
            case "brotli": Meter.Loop(1000, 24, Brotli); break;
            default: throw new ArgumentException("there is no such program");
        }
    }
}
