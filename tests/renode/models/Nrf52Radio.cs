// SPDX-License-Identifier: LGPL-2.1-only

// The nRF52840's radio, with the shortcuts that RIOT's driver and riot_fixes use. Back-off, ACKs and
// repeats are the image's own work.

namespace Antmicro.Renode.Peripherals.Sphinx
{
    public class Nrf52Radio
    {
        public Nrf52Radio(Nrf52840 chip, Func<bool> hasCrystal)
        {
            this.chip = chip;
            work = new Alarm(chip);
            raise = chip.MapEvents(Radio, End, FrameStart, Clear, Busy);
            chip.Air.Begin = Receive;
            chip.OnRead(Radio + 0x400, () => 1); // the checksum was right
            chip.OnRead(Radio + 0x550, () => (uint)state);
            chip.OnTask(Radio, () => RampUp(State.TxRampUp, hasCrystal()));
            chip.OnTask(Radio + 4, () => RampUp(State.RxRampUp, hasCrystal()));
            chip.OnTask(Radio + 8, Start);
            chip.OnTask(Radio + 0x10, Disable);
            chip.AfterWrite(Power, () =>
            {
                chip.SwitchRadio(chip.Has(Power, 1));
                if(chip.Has(Power, 1)) return;
                Disable();
                for(var address = Radio; address < Radio + 0x700; address += 4) chip[address] = 0;
            });
        }

        private enum State
        {
            Disabled = 0, RxRampUp = 1, RxIdle = 2, Rx = 3, TxRampUp = 9, TxIdle = 10, Tx = 11,
        }

        private void Disable()
        {
            work.Cancel();
            state = State.Disabled;
            occupied = false;
        }

        private void RampUp(State ramp, bool hasCrystal)
        {
            const int AssessWhenReady = 11, SendWhenReady = 18, ReceiveWhenReady = 19;

            chip.FaultIf(!hasCrystal || !chip.Has(Power, 1), "the radio starts while it is off");
            chip.FaultIf(chip[Radio + 0x508] != 80, "the radio is not on channel 26");
            state = ramp;
            work.Set(40, () =>
            {
                var sends = ramp == State.TxRampUp;
                state = sends ? State.TxIdle : State.RxIdle;
                if(HasShortcut(sends ? SendWhenReady : ReceiveWhenReady)) Start();
                else if(!sends && HasShortcut(AssessWhenReady)) work.Set(128, Assess);
            });
        }

        private bool HasShortcut(int bit) => chip.Has(Radio + 0x200, 1u << bit);

        // An energy of 0 is -92 dBm, and each step is 1 dB.
        private void Assess()
        {
            var thresholdDbm = -92 + (int)(chip[Radio + 0x66c] >> 8 & 0xff);
            raise(chip.Air.IsBusy || chip.NoiseDbm > thresholdDbm ? Busy : Clear);
        }

        private void Start()
        {
            if(state == State.RxIdle) state = State.Rx;
            if(state != State.TxIdle) return;

            var frame = chip.Bus.ReadBytes(chip[Packet] + 1, chip.Bus.ReadByte(chip[Packet]));
            state = State.Tx;
            chip.Air.Occupy(Air.Us(frame.Length));
            raise(FrameStart);
            work.Set(Air.Us(frame.Length), () =>
            {
                state = State.TxIdle;
                Deliver(frame);
                raise(End);
            });
        }

        private void Deliver(byte[] frame)
        {
            const byte Ack = 2;

            if((frame[0] & 7) == Ack)
            {
                chip.Air.Acknowledge();
                return;
            }
            chip.Air.Hear(frame);
            if(Air.WantsAck(frame) && chip.HasPeer)
            {
                chip.After(Air.TurnaroundUs, () => Receive(new byte[] { Ack, 0, frame[2], 0, 0 }));
            }
        }

        private void Receive(byte[] frame)
        {
            if(state != State.Rx || occupied) return;
            occupied = true;
            raise(FrameStart);
            work.Set(Air.Us(frame.Length), () =>
            {
                chip.Bus.WriteBytes(frame.Prepend((byte)frame.Length).ToArray(), chip[Packet]);
                state = State.RxIdle;
                occupied = false;
                raise(End);
            });
        }

        private const long Radio = 0x40001000, Packet = Radio + 0x504, Power = Radio + 0xffc;
        private const int End = 0x10c, FrameStart = 0x138, Clear = 0x144, Busy = 0x148;

        private readonly Nrf52840 chip;
        private readonly Alarm work;
        private readonly Action<int> raise;
        private State state;
        private bool occupied;
    }
}
