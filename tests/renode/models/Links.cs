// SPDX-License-Identifier: LGPL-2.1-only

// The other ends of a board's serial line and of its radio.

namespace Antmicro.Renode.Peripherals.Sphinx
{
    // The computer answers as early as it can: right after the last byte of a line.
    public class SerialLine
    {
        public SerialLine(Chip chip, SerialLine beforeReset)
        {
            this.chip = chip;
            Printed = beforeReset?.Printed ?? new List<byte>();
        }

        public Func<double> ByteUs { get; set; }
        public Func<bool> Listens { get; set; }
        public Action Changed { get; set; }

        // How many bytes the UART holds.
        public int Depth { get; set; }

        public List<byte> Printed { get; }
        public double PrintedUntil { get; private set; }
        public bool HasByte => received.Count > 0;
        public bool TakesByte => chip.Polled(chip.Now >= PrintedUntil - ByteUs());
        public bool IsDone => chip.Now >= PrintedUntil;

        public void Print(uint value)
        {
            PrintedUntil = Math.Max(chip.Now, PrintedUntil) + ByteUs();
            Printed.Add((byte)value);
        }

        public uint Take()
        {
            received.TryDequeue(out var value);
            Changed();
            return value;
        }

        public void Type(byte[] keys)
        {
            var idle = typed.Count == 0;
            foreach(var key in keys) typed.Enqueue(key);
            if(idle && typed.Count > 0)
            {
                chip.After(Math.Max(0, PrintedUntil - chip.Now) + ByteUs(), Arrive);
            }
        }

        private void Arrive()
        {
            if(chip.IsStalled)
            {
                chip.After(ByteUs(), Arrive); // the last byte's interrupt has had no chance yet
                return;
            }
            var key = typed.Dequeue();
            if(Listens())
            {
                chip.FaultIf(received.Count == Depth, "the UART has lost a byte");
                if(received.Count < Depth) received.Enqueue(key);
                Changed();
            }
            if(typed.Count > 0) chip.After(ByteUs(), Arrive);
        }

        private readonly Chip chip;
        private readonly Queue<byte> typed = new(), received = new();
    }

    // One peer, which hears and acknowledges every frame. It sends its own with the shortest
    // back-off, and repeats each three times. Frames have their two bytes of checksum, unchecked.
    public class Air
    {
        public const double BackoffUs = 320, TurnaroundUs = 192, AckWaitUs = 864;

        public Air(Chip chip)
        {
            this.chip = chip;
            alarm = new Alarm(chip);
        }

        public static double Us(int bytes) => 32 * (6 + bytes);
        public static bool WantsAck(byte[] frame) => (frame[0] & 0x20) != 0;

        // Tells the radio that a frame begins.
        public Action<byte[]> Begin { get; set; }

        public List<byte[]> Sent { get; } = new();
        public bool IsBusy => chip.Now < busyUntil;

        // The peer keeps quiet meanwhile.
        public void Occupy(double us) => quietUntil = chip.Now + us;

        // At the end of one of the board's frames.
        public void Hear(byte[] frame)
        {
            if(chip.HasPeer) Sent.Add(frame);
            Occupy(AckWaitUs);
        }

        public void Queue(byte[] frame)
        {
            queue.Enqueue(frame);
            if(queue.Count == 1) Contend(0);
        }

        // At the end of the board's ACK.
        public void Acknowledge()
        {
            if(!awaitsAck) return;
            Next();
        }

        private void Contend(double afterUs) =>
            alarm.Set(afterUs + BackoffUs * chip.Random.Next(2) + TurnaroundUs, Send);

        private void Send()
        {
            if(chip.Now < quietUntil)
            {
                Contend(quietUntil - chip.Now);
                return;
            }
            var frame = queue.Peek();
            busyUntil = chip.Now + Us(frame.Length);
            awaitsAck = true;
            alarm.Set(Us(frame.Length) + AckWaitUs, () =>
            {
                awaitsAck = false;
                if(WantsAck(frame) && ++repeats <= 3) Contend(0);
                else Next();
            });
            Begin(frame);
        }

        private void Next()
        {
            const double SpacingUs = 640;

            alarm.Cancel();
            awaitsAck = false;
            repeats = 0;
            queue.Dequeue();
            if(queue.Count > 0) Contend(SpacingUs);
        }

        private readonly Chip chip;
        private readonly Alarm alarm;
        private readonly Queue<byte[]> queue = new();
        private double busyUntil, quietUntil;
        private bool awaitsAck;
        private int repeats;
    }
}
