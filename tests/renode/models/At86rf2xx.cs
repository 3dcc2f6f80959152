// SPDX-License-Identifier: LGPL-2.1-only

// The AT86RF231 and AT86RF233 in their extended mode, in which they back off, repeat and acknowledge
// by themselves. The channel is always clear for them.

namespace Antmicro.Renode.Peripherals.Sphinx
{
    public class At86rf2xx
    {
        public At86rf2xx(Chip chip, byte part, Action interrupt)
        {
            this.chip = chip;
            this.part = part;
            this.interrupt = interrupt;
            work = new Alarm(chip);
            chip.Air.Begin = Receive;
            chip.SwitchRadio(true);
            SetResetPin(false);
        }

        public void SetResetPin(bool high)
        {
            if(high) return;
            Array.Clear(registers);
            registers[PartNumber] = part;
            registers[Control1] = 0x20;
            registers[Channel] = 0x2b;
            registers[Retries] = 0x38;
            registers[Seed1] = 0x42;
            registers[Exponents] = 0x53;
            state = Off;
            flags = 0;
        }

        public void SetSelectPin(bool high)
        {
            selected = !high;
            if(high) position = 0;
        }

        public void SetSleepPin(bool high)
        {
            chip.FaultIf(high && state != Off, "the radio is put to sleep while it works");
            if(asleep && !high)
            {
                readyAt = chip.Now + WakeUs;
                Array.Clear(buffer);
            }
            asleep = high && state == Off;
            chip.SwitchRadio(!asleep);
        }

        // One byte each way on the SPI. The first is a command for a register, the frame or the RAM.
        public byte Exchange(uint value)
        {
            chip.FaultIf(selected && asleep, "the radio is spoken to while it sleeps");
            if(!selected || asleep || !chip.Polled(chip.Now >= readyAt)) return 0;

            var index = position++;
            var writes = (command & 0x40) != 0;
            if(index == 0)
            {
                command = (byte)value;
                at = 0;
            }
            else if((command & 0x80) != 0)
            {
                if(!writes) return Read(command & 0x3f);
                if((command & 0x3f) == StateCommand) Change((int)value & 0x1f);
                else registers[command & 0x3f] = (byte)value;
            }
            else if((command & 0x20) == 0 && index == 1)
            {
                at = (int)value;
            }
            else if(at < buffer.Length)
            {
                if(!writes) return buffer[at++];
                buffer[at++] = (byte)value;
            }
            return 0;
        }

        private byte Read(int register)
        {
            switch(register)
            {
            case Status:
                chip.Polled(state != BusySending && state != Changing);
                return (byte)state;
            case StateCommand:
                return (byte)(outcome << 5);
            case Rssi:
                return (byte)(0x80 | (state == Listening ? chip.Random.Next(4) << 5 : 0));
            case Flags:
                var raised = flags;
                flags = 0;
                return (byte)raised;
            default:
                return registers[register];
            }
        }

        private void Change(int wanted)
        {
            const int Start = 2, ForceOff = 3, ForcePll = 4, Pll = 9;

            if(wanted == Start)
            {
                chip.FaultIf(state != Sending, "the radio is told to send in the wrong state");
                Send();
            }
            else if(wanted == ForceOff || wanted == ForcePll)
            {
                work.Cancel();
                state = wanted == ForceOff ? Off : Pll;
            }
            else if(state == BusyReceiving || state == BusySending)
            {
                // The chip does it when it has finished.
                afterwards = wanted;
            }
            else if(state == Off && wanted != Off)
            {
                state = Changing;
                work.Set(PllUs, () => state = wanted);
            }
            else
            {
                chip.FaultIf(state + wanted == Sending + Receiving, "the radio skips a state");
                state = wanted;
            }
        }

        private void Send()
        {
            const int NoAck = 5;

            var frame = buffer.Skip(1).Take(buffer[0]).ToArray();
            var unanswered = Air.WantsAck(frame) && !chip.HasPeer;
            var answerUs = unanswered ? Air.AckWaitUs : Air.WantsAck(frame) ? AckUs : 0;
            var us = 0.0;
            for(var tries = unanswered ? 1 + (registers[Retries] >> 4) : 1; tries > 0; tries--)
            {
                us += Air.BackoffUs * chip.Random.Next(1 << (registers[Exponents] & 15));
                us += AssessUs + Air.Us(frame.Length) + answerUs;
            }
            state = BusySending;
            afterwards = Sending;
            chip.Air.Occupy(us);
            work.Set(us, () =>
            {
                chip.Air.Hear(frame);
                outcome = unanswered ? NoAck : 0;
                state = afterwards;
                Raise(FrameEnd);
            });
        }

        private void Receive(byte[] frame)
        {
            var own = registers.Skip(LongAddress).Take(8);
            var wanted = !Air.WantsAck(frame) || frame.Skip(5).Take(8).SequenceEqual(own);
            if(asleep || state != Receiving || !wanted) return;

            state = BusyReceiving;
            afterwards = Receiving;
            Raise(FrameStart);
            work.Set(Air.Us(frame.Length), () =>
            {
                buffer[0] = (byte)frame.Length;
                frame.CopyTo(buffer, 1);
                buffer[frame.Length + 1] = 0xff; // the link's quality
                Raise(FrameEnd);
                work.Set(AckUs, () =>
                {
                    state = afterwards;
                    chip.Air.Acknowledge();
                });
            });
        }

        private void Raise(int flag)
        {
            var wasLow = flags == 0;
            flags |= flag & registers[FlagMask];
            if(wasLow && flags != 0) interrupt();
        }

        // registers, states, flags, times
        private const int Status = 0x01, StateCommand = 0x02, Control1 = 0x04, Rssi = 0x06,
            Channel = 0x08, FlagMask = 0x0e, Flags = 0x0f, PartNumber = 0x1c, LongAddress = 0x24,
            Retries = 0x2c, Seed1 = 0x2e, Exponents = 0x2f;
        private const int Listening = 0x06, Off = 0x08, BusyReceiving = 0x11, BusySending = 0x12,
            Receiving = 0x16, Sending = 0x19, Changing = 0x1f;
        private const int FrameStart = 4, FrameEnd = 8;
        private const double WakeUs = 380, PllUs = 110, AssessUs = 144, AckUs = 544;

        private readonly Chip chip;
        private readonly byte part;
        private readonly Action interrupt;
        private readonly Alarm work;
        private readonly byte[] registers = new byte[64], buffer = new byte[132];
        private int state, afterwards, flags, outcome, position, at;
        private byte command;
        private bool selected, asleep;
        private double readyAt;
    }
}
