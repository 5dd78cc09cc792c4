"""The ways to deliver a reminder. Each channel has one file, and is registered in CHANNELS.

No other code in the core branches on a channel's name.
"""

from duework_core.channels.channel import Channel
from duework_core.channels.email import Email
from duework_core.channels.eventbridge import EventBridge
from duework_core.channels.sms import Sms
from duework_core.channels.sqs import Sqs
from duework_core.channels.webhook import Webhook

CHANNELS: dict[str, Channel] = {channel.name: channel for channel in (Webhook(), Email(), Sms(), EventBridge(), Sqs())}
