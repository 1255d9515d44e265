"""Lets a model that has no MCP client use tools. docs/bridge.md is the manual."""

from handyman.bridge.library import MCPBridge
from handyman.bridge.public_types import BridgeResult, CallRecord, MCPToolDef

__all__ = ["BridgeResult", "CallRecord", "MCPBridge", "MCPToolDef"]
